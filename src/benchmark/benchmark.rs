//! Timing one backend on a copy of a run.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::measurement::Measurement;
use crate::model::{Cost, Goal, Snapshot, usage};
use crate::run::{Machine, Prepared, Run, RunEvent, RunOptions, Stepping};
use crate::select::Backend;

/// How long a timed batch should last.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// At most this many batches are discarded because a frame was drawn meanwhile.
const MAX_DISCARDED_BATCHES: u32 = 6;
/// A batch that took longer than this many seconds dwarfs any drawing, so it is kept.
const MAX_DISCARDED_SECONDS: f64 = 0.3;
/// A probe's time is divided into at least this many batches.
const MIN_BATCHES_IN_PROBE: u32 = 6;
/// A probe gives up on a CPU stepper that takes longer than this to get ready.
const MAX_PROBE_PREPARATION: Duration = Duration::from_secs(1);
/// The most steps of the extra batch whose passes are timed apart.
const MAX_PASS_TIMING_STEPS: u64 = 30;
/// How long the extra batch whose passes are timed apart should last.
const PASS_TIMING_TIME: Duration = Duration::from_millis(100);

/// How long a benchmark goes on.
#[derive(Clone, Copy, Debug)]
pub enum Plan {
    /// To a goal, keeping the final state.
    Reach(Goal),
    /// For about `duration` after a warm-up step, and for at least so many batches.
    Measure { duration: Duration, batches: usize },
    /// For about this long, giving up on a CPU step that takes longer.
    Probe(Duration),
    /// So many batches of so many steps, one at a time, each timed by the wall clock until its result is back.
    Rounds { steps: u64, rounds: usize },
}

/// The costs of the batches so far.
#[derive(Default)]
struct Costs {
    kept: Vec<Cost>,
    discarded_count: u32,
    /// When the timed part began: when the stepper got ready, and again after the warm-up step or a discarded batch.
    since: Option<Instant>,
}

impl Costs {
    fn observe(&mut self, event: RunEvent) {
        let RunEvent::Batch(sample) = event else {
            self.since = Some(Instant::now());
            return;
        };
        let cost = sample.cost;
        let is_disturbed = cost.warm && cost.includes_drawing && cost.seconds < MAX_DISCARDED_SECONDS;
        let is_discarded = is_disturbed && self.discarded_count < MAX_DISCARDED_BATCHES;
        if is_discarded {
            self.discarded_count += 1;
        } else {
            self.kept.push(cost);
        }
        if is_discarded || !cost.warm {
            self.since = Some(Instant::now());
        }
    }
}

enum Phase {
    /// The stepper gets ready, but takes no step until [`Benchmark::release`].
    Held,
    Stepping,
    /// The plan has been carried out, and the last state asked for.
    FetchingState,
    /// One more batch is running from this final snapshot, with its passes timed apart.
    TimingPasses(Box<Snapshot>),
}

pub struct Benchmark {
    run: Run,
    plan: Plan,
    phase: Phase,
    costs: Costs,
    stepping: Stepping,
    max_batch_steps: u64,
    times_passes: bool,
}

impl Benchmark {
    /// Starts to get `backend` ready at the state of `prepared`. Fails at once if it cannot run that here.
    pub fn new(machine: &Machine, prepared: &Prepared, backend: Backend, plan: Plan) -> Result<Self> {
        let mut prepared = prepared.clone();
        if backend == Backend::Gpu
            && let Some(reason) = machine.gpu_unavailable_reason(&prepared.start.scene, &*prepared.setup)
        {
            bail!(reason);
        }
        if matches!(plan, Plan::Probe(_)) {
            // Replaying the strokes since a run's checkpoint would cut the few batches of a probe short.
            prepared.start.scene.timeline.plan([]);
        }
        let options = RunOptions { is_for_timing: true, ..RunOptions::default() };
        Ok(Self {
            run: Run::new(machine, prepared, backend, options)?,
            plan,
            phase: Phase::Stepping,
            costs: Costs::default(),
            stepping: Stepping::default(),
            max_batch_steps: u64::MAX,
            times_passes: false,
        })
    }

    /// Sends batches as the user wants them, and with at most the `paced_steps` that a watched run takes in a frame.
    pub fn with_stepping(mut self, stepping: Stepping, paced_steps: Option<u64>) -> Self {
        self.run.set_stepping(stepping);
        Self { stepping, max_batch_steps: paced_steps.unwrap_or(u64::MAX), ..self }
    }

    /// With `times_passes`, a benchmark that has carried out its plan times the passes of one more batch.
    pub fn with_pass_times(self, times_passes: bool) -> Self {
        Self { times_passes, ..self }
    }

    /// Has the benchmark get ready, but take no step until it is released.
    pub fn held(self) -> Self {
        Self { phase: Phase::Held, ..self }
    }

    /// Lets a held benchmark step.
    pub fn release(&mut self) {
        self.phase = Phase::Stepping;
        self.costs.since = Some(Instant::now());
    }

    /// Whether the stepper has been built, and can step.
    pub fn is_ready(&self) -> bool {
        self.run.setup_time().is_some()
    }

    /// The copy of the run that is being timed.
    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn backend(&self) -> Backend {
        self.run.backend()
    }

    /// Moves the benchmark along without blocking. Gives the result once it has ended.
    pub fn poll(&mut self) -> Result<Option<Measurement>> {
        let is_timing_passes = matches!(self.phase, Phase::TimingPasses(_));
        let polled = self.run.poll(|event| {
            if !is_timing_passes {
                self.costs.observe(event);
            }
        });
        polled.map_err(|error| anyhow!("{error}"))?;

        match &self.phase {
            Phase::Held if self.is_ready() => Ok(None),
            Phase::Held | Phase::Stepping => self.step_on(),
            Phase::FetchingState if self.run.awaits_checkpoint() => Ok(None),
            Phase::FetchingState => Ok(self.time_passes_or_finish()),
            Phase::TimingPasses(_) if !self.run.is_idle() => Ok(None),
            Phase::TimingPasses(end) => Ok(Some(self.finish(Some(Snapshot::clone(end))))),
        }
    }

    /// Whether the plan has been carried out.
    fn is_over(&self) -> bool {
        let batches = self.costs.kept.len();
        let elapsed = self.costs.since.map_or(Duration::ZERO, |since| since.elapsed());
        let is_on_gpu = self.backend() == Backend::Gpu;
        match self.plan {
            Plan::Reach(goal) => goal.is_reached(self.run.step(), self.run.time()),
            Plan::Measure { duration, batches: min_batches } => elapsed >= duration && batches > min_batches,
            Plan::Rounds { rounds, .. } => batches > rounds,
            // The GPU's first step may include compiling, and its second may share the device with a frame.
            Plan::Probe(duration) if is_on_gpu => elapsed >= duration && batches > 2,
            Plan::Probe(_) if !self.is_ready() => self.run.age() > MAX_PROBE_PREPARATION.as_secs_f64(),
            Plan::Probe(duration) => elapsed >= duration,
        }
    }

    /// Starts the batches that there is room for, or ends the stepping.
    fn step_on(&mut self) -> Result<Option<Measurement>> {
        match (self.plan, self.is_over()) {
            (plan, true) if matches!(plan, Plan::Reach(_)) || self.times_passes => {
                self.run.request_checkpoint();
                self.phase = Phase::FetchingState;
            }
            (_, true) => return Ok(Some(self.finish(None))),
            (Plan::Reach(goal), false) => self.start_batches(goal, BATCH_TIME),
            (Plan::Measure { .. }, false) => self.start_batches(Goal::default(), BATCH_TIME),
            (Plan::Probe(duration), false) => {
                self.start_batches(Goal::default(), BATCH_TIME.min(duration / MIN_BATCHES_IN_PROBE));
            }
            (Plan::Rounds { steps, .. }, false) => self.start_round(steps)?,
        }
        Ok(None)
    }

    fn start_batches(&mut self, goal: Goal, batch_time: Duration) {
        while self.run.start_batch(goal, self.max_batch_steps, batch_time) > 0 {}
    }

    /// Starts a batch of exactly `steps`, once the last has ended.
    fn start_round(&mut self, steps: u64) -> Result<()> {
        let Some(max_steps) = self.run.max_batch_steps().filter(|_| self.run.is_idle()) else { return Ok(()) };
        if steps > max_steps {
            return Err(usage(format!("--batch can be at most {max_steps} for this scene on {}", self.backend())));
        }
        self.run.set_stepping(Stepping { steps_per_submit: Some(steps), ..self.stepping });
        self.run.start_exact_batch(steps);
        Ok(())
    }

    /// Goes on from the state at the goal, which has just arrived.
    fn time_passes_or_finish(&mut self) -> Option<Measurement> {
        let end = self.run.snapshot().start;
        if self.times_passes {
            self.run.enable_pass_timing();
            if self.run.start_batch(Goal::default(), MAX_PASS_TIMING_STEPS, PASS_TIMING_TIME) > 0 {
                self.phase = Phase::TimingPasses(Box::new(end));
                return None;
            }
        }
        Some(self.finish(Some(end)))
    }

    fn finish(&mut self, end: Option<Snapshot>) -> Measurement {
        let costs = std::mem::take(&mut self.costs.kept);
        Measurement::new(costs, self.run.pass_times().clone(), self.run.setup_time().unwrap_or_default(), end)
    }

    /// Runs to the end. Blocks.
    pub fn wait(mut self) -> Result<Measurement> {
        loop {
            match self.poll()? {
                Some(measurement) => return Ok(measurement),
                None => self.run.wait(),
            }
        }
    }
}
