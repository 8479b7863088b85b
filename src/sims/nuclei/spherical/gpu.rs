//! The GPU backend. Every stage is a kernel, so a batch of iterations is one compute pass and one small readback.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;

use super::kernels::{COUNT_SLOTS, GpuSolver};
use super::nuclide_set::NuclideSet;
use crate::gpu::{Gpu, Pending};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task, Values};
use crate::sims::nuclei::hybrid::Hybrid;

pub struct GpuStepper {
    set: Arc<NuclideSet>,
    solver: Arc<GpuSolver>,
    /// Present where the eigensolve is left to the CPU.
    hybrid: Option<Arc<Hybrid>>,
    cut_corner: Vec3,
}

impl GpuStepper {
    pub fn new(set: Arc<NuclideSet>, gpu: &Gpu, state: &State, params: &Params) -> Result<Self> {
        let solver = Arc::new(GpuSolver::new(gpu, &set, state, params)?);
        Ok(Self {
            hybrid: Hybrid::if_chosen(set.nuclides.len(), params)?.map(Arc::new),
            set,
            solver,
            cut_corner: params.cut_corner(),
        })
    }
}

impl Stepper for GpuStepper {
    fn advance(&mut self, batch: &Batch, _: &Task) -> Pending<Report> {
        let batch = Batch { steps: batch.fixed_steps(batch.first_step, 1.0), ..*batch };
        if let Some(hybrid) = &self.hybrid {
            let hybrid = Arc::clone(hybrid);
            let solver = Arc::clone(&self.solver);
            return Pending::from_future(async move {
                hybrid.iterate(&*solver, batch).await?;
                let report = solver.report(solver.problems.gpu.work("nuclei progress"), batch.first_step);
                report.wait_async().await
            });
        }
        let mut work = self.solver.problems.gpu.work("nuclei iterations");
        for _ in 0..batch.steps {
            self.solver.encode_iteration(&mut work, batch.repeats_when_solved);
        }
        self.solver.report(work, batch.first_step)
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.cut_corner = params.cut_corner();
        }
    }

    fn state(&mut self) -> Pending<State> {
        let solver = Arc::clone(&self.solver);
        match self.hybrid {
            // A batch that was ordered earlier may not have been submitted yet.
            Some(_) => Pending::from_future(async move { solver.state().wait_async().await }),
            None => solver.state(),
        }
    }

    fn frame(&mut self) -> Frame {
        self.solver.draw();
        let buffers = &self.solver.buffers;
        let fields = buffers.shown_fields.iter().cloned().map(Values::Device).collect();
        let frame = self.set.frame(Values::Device(buffers.drawn_points.clone()), fields, self.cut_corner);
        // Each batch that has not ended holds the hybrid.
        Frame { is_behind: self.hybrid.as_ref().is_some_and(|hybrid| Arc::strong_count(hybrid) > 1), ..frame }
    }

    fn max_batch_steps(&self, _: bool) -> u64 {
        COUNT_SLOTS as u64
    }
}
