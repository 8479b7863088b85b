//! The GPU backend. Every stage is a kernel, and a slot takes up its next solve by itself, so nothing is sent to the
//! device after the start. The outcomes come back once a batch, for the report and the picture.
//!
//! On a small GPU a step of all slots takes far longer than a frame. Such a step is cut into slices of slots, and each
//! is submitted only when the device is about to need it, so that drawing gets its turn in between.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::deformed_set::DeformedSet;
use super::fields::AxialOutcome;
use super::kernels::GpuSolver;
use super::problem::Densities;
use super::state::Solutions;
use crate::error::lock;
use crate::gpu::{Gpu, Pending, Work, with_slowdown, yield_once};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task};
use crate::sims::nuclei::hybrid::Hybrid;

/// The time that a slice is expected to take.
const SLICE_NANOS: f64 = 8e6;
/// A thinner slice would leave most of even a small GPU idle.
const MIN_SLOTS_PER_SLICE: usize = 4;
/// With two slices submitted, the next is ready when one ends.
const SLICES_IN_FLIGHT: usize = 2;
/// A batch that has finished wastes at most this many steps' dispatches.
const MAX_BATCH_STEPS: u64 = 32;

/// What the last batch to end has brought back.
struct Progress {
    step: u64,
    outcomes: Vec<AxialOutcome>,
    /// The densities in the slots that are drawn.
    densities: Vec<Densities>,
}

/// What the stepper shares with its batches.
struct Shared {
    set: Arc<DeformedSet>,
    solver: GpuSolver,
    /// Present where the eigensolve is left to the CPU.
    hybrid: Option<Hybrid>,
    progress: Mutex<Progress>,
}

pub struct GpuStepper {
    /// Each batch or state that has not arrived holds this too.
    shared: Arc<Shared>,
    /// Each request that submits its work only when it is polled holds this too. Later ones must then do the same.
    deferred: Arc<()>,
    params: Params,
}

impl GpuStepper {
    pub fn new(set: Arc<DeformedSet>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let solutions = Solutions::of(state, &set.basis.grid);
        let solver = GpuSolver::new(gpu, &set, &solutions, params)?;
        let hybrid = Hybrid::if_chosen(solver.schedule.slots, params)?;
        let Solutions { step, outcomes, densities, .. } = solutions;
        let progress = Mutex::new(Progress { step, outcomes, densities });
        Ok(Self {
            shared: Arc::new(Shared { set, solver, hybrid, progress }),
            deferred: Arc::default(),
            params: params.clone(),
        })
    }

    fn must_defer(&self) -> bool {
        Arc::strong_count(&self.deferred) > 1
    }

    /// A request whose `work` starts when all earlier ones have ended.
    fn defer<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Pending<T> {
        let turn = Arc::clone(&self.deferred);
        Pending::from_future(async move {
            let _turn = turn;
            work.await
        })
    }
}

impl Shared {
    fn work(&self) -> Work {
        self.solver.problems.gpu.work("deformed nuclei")
    }

    /// Submits a batch's iterations, with so many slots at a time, for a device with this `slowdown`.
    async fn iterate_in_slices(&self, batch: Batch, slots_per_slice: usize, slowdown: f64) -> Result<()> {
        let slots = self.solver.schedule.slots;
        let mut in_flight: VecDeque<Pending<()>> = VecDeque::new();
        for first in (0..batch.steps).flat_map(|_| (0..slots).step_by(slots_per_slice)) {
            if in_flight.len() == SLICES_IN_FLIGHT
                && let Some(oldest) = in_flight.pop_front()
            {
                oldest.wait_async().await?;
            }
            let mut work = with_slowdown(Some(slowdown), || self.work());
            self.solver.encode_iteration(
                &mut work,
                first..slots.min(first + slots_per_slice),
                batch.repeats_when_solved,
            );
            in_flight.push_back(work.submit_and_read([], |[]| ()));
            // Some drivers wait within a submission, so the oldest slice would always be ready.
            yield_once().await;
        }
        Ok(())
    }

    /// Submits `work`, which ends the `batch`, and reads back its report.
    fn report(self: Arc<Self>, work: Work, batch: Batch) -> Pending<Report> {
        let shared = Arc::clone(&self);
        let drawn_slots = if self.set.is_chart() { 1 } else { self.solver.schedule.starts };
        let reads = [self.solver.read_outcomes(), self.solver.read_densities(drawn_slots)];
        work.submit_and_read(reads, move |[outcomes, densities]| {
            let precision = shared.solver.problems.precision;
            let mut progress = lock(&shared.progress);
            progress.outcomes = precision.decode(&outcomes);
            progress.densities = Densities::of_slots(&precision.decode(&densities), &shared.set.basis.grid);
            let report =
                shared.solver.schedule.report(&Batch { first_step: progress.step, ..batch }, &progress.outcomes);
            progress.step = report.step;
            report
        })
    }

    fn state(self: Arc<Self>) -> Pending<State> {
        let shared = Arc::clone(&self);
        let solver = &self.solver;
        let reads = [solver.read_outcomes(), solver.read_densities(solver.schedule.slots), solver.read_histories()];
        self.work().submit_and_read(reads, move |[outcomes, densities, histories]| {
            let precision = shared.solver.problems.precision;
            Solutions {
                step: lock(&shared.progress).step,
                precision,
                outcomes: precision.decode(&outcomes),
                densities: Densities::of_slots(&precision.decode(&densities), &shared.set.basis.grid),
                histories: bytemuck::pod_collect_to_vec(&histories),
            }
            .pack()
        })
    }
}

impl Stepper for GpuStepper {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let batch = Batch { steps: batch.fixed_steps(batch.first_step, 1.0), ..*batch };
        let shared = Arc::clone(&self.shared);
        let slots = shared.solver.schedule.slots;
        let slowdown = shared.solver.problems.gpu.slowdown();
        let fitting_slots = SLICE_NANOS / (slowdown * shared.solver.slot_nanos());
        let slices = slots.div_ceil((fitting_slots as usize).max(MIN_SLOTS_PER_SLICE));

        if slices == 1 && shared.hybrid.is_none() && !self.must_defer() {
            let mut work = shared.work();
            for _ in 0..batch.steps {
                shared.solver.encode_iteration(&mut work, 0..slots, batch.repeats_when_solved);
            }
            return shared.report(work, batch);
        }
        self.defer(async move {
            match &shared.hybrid {
                Some(hybrid) => hybrid.iterate(&shared.solver, batch).await?,
                None => shared.iterate_in_slices(batch, slots.div_ceil(slices), slowdown).await?,
            }
            let report = Arc::clone(&shared).report(shared.work(), batch);
            report.wait_async().await
        })
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.params = params.clone();
        }
    }

    fn state(&mut self) -> Pending<State> {
        let shared = Arc::clone(&self.shared);
        if self.must_defer() { self.defer(async move { shared.state().wait_async().await }) } else { shared.state() }
    }

    fn frame(&mut self) -> Frame {
        let progress = lock(&self.shared.progress);
        let frame = self.shared.set.frame(&progress.outcomes, &progress.densities, &self.params);
        Frame { is_behind: Arc::strong_count(&self.shared) > 1, ..frame }
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        MAX_BATCH_STEPS
    }
}
