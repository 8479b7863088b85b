//! A conduction step on the CPU. `heat/assemble.wgsl` and `heat/show.wgsl` do its own stages on the GPU.

use std::sync::Arc;

use anyhow::Result;

use super::scheme::ConductionScheme;
use super::system::{System, TOLERANCE, inertia_scale};
use crate::geometry::Progress;
use crate::model::{Params, Task, pass};
use crate::numerics::Threads;
use crate::numerics::multigrid::{CpuSolver, HELD_SHIFT};
use crate::numerics::sliced::{SLICE_ROWS, by_lane, flush_to_zero, sweep};
use crate::sims::fields::evolving::{CpuScheme, FieldData, Steps};
use crate::sims::fields::heat::addition::add_increments;

/// Fills in the system of a step of `level` from `field`.
pub fn assemble(system: &System, solver: &mut CpuSolver, field: &FieldData, level: u32, threads: Threads) {
    let first = system.first_row / SLICE_ROWS;
    let (values, remainders) = field.values.split_at(field.values.len() / 2);
    let [values, remainders, free] =
        [values, remainders, &field.free].map(|block| &block[first..][..system.terms.len()]);
    let matrix = system.hierarchy.matrix();
    let scale = inertia_scale(level);
    let [shift, rhs] = solver.inputs();

    sweep(
        threads,
        shift,
        #[inline(always)]
        |slice, _| {
            let terms = &system.terms[slice];
            by_lane(
                |lane| {
                    if free[slice][lane] == 0.0 { HELD_SHIFT } else { scale * terms.inertia[lane] + terms.sink[lane] }
                },
            )
        },
    );
    sweep(
        threads,
        rhs,
        #[inline(always)]
        |slice, _| {
            let terms = &system.terms[slice];
            let [inflow, remainder_inflow] = [matrix.inflow(slice, values), matrix.inflow(slice, remainders)];
            by_lane(|lane| {
                let shortfall = (terms.target_temperature[lane] - values[slice][lane]) - remainders[slice][lane];
                let gain =
                    (inflow[lane] + remainder_inflow[lane]) + (terms.source[lane] + terms.sink[lane] * shortfall);
                free[slice][lane] * flush_to_zero(gain)
            })
        },
    );
}

/// Takes a `fraction` of a step of `level` at the nodes of `field`, and returns the most iterations that a pass took.
pub fn step_nodes(
    system: &System,
    solver: &mut CpuSolver,
    field: &mut FieldData,
    Steps { level, fraction, .. }: Steps,
    threads: Threads,
    progress: Progress,
) -> Result<usize> {
    let mut iterations = 0;
    for _ in 0..system.passes() {
        pass("assemble", || assemble(system, solver, field, level, threads));
        iterations = iterations.max(pass("solve", || solver.solve(&system.hierarchy, TOLERANCE, progress))?);
        pass("apply", || add_increments(field, system.first_row, solver.solution().as_flattened(), fraction));
    }
    Ok(iterations)
}

pub struct CpuStep {
    scheme: Arc<ConductionScheme>,
    solver: CpuSolver,
    threads: Threads,
}

impl CpuStep {
    pub fn new(scheme: Arc<ConductionScheme>, threads: Threads) -> Self {
        Self { solver: CpuSolver::new(&scheme.system.hierarchy, threads), scheme, threads }
    }
}

impl CpuScheme for CpuStep {
    fn step(&mut self, field: &mut FieldData, step: Steps, _: &Params, task: &Task) -> Result<()> {
        let system = &self.scheme.system;
        // A step of several passes that is cancelled half way must leave the field as it was.
        let before = (system.passes() > 1).then(|| field.values.clone());
        let iterations = step_nodes(system, &mut self.solver, field, step, self.threads, &|_| !task.is_cancelled());
        if let (Err(_), Some(before)) = (&iterations, before) {
            field.values = before;
        }
        let iterations = iterations?;
        log::trace!("a conduction step of level {} took {iterations} iterations", step.level);

        let Some(sampling) = &self.scheme.vertices else { return Ok(()) };
        pass("show", || {
            let reference = self.scheme.reference();
            let rises = sampling.sample(self.threads, &field.values);
            let stride = field.values.len() / 2;
            for (slice, rises) in rises.into_iter().enumerate() {
                let values = rises.map(|rise| reference + rise);
                field.values[slice] = values;
                field.values[stride + slice] = by_lane(|lane| rises[lane] - (values[lane] - reference));
            }
        });
        Ok(())
    }
}
