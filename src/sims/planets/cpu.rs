//! Bodies on the CPU.

use std::sync::Arc;

use super::constants::FIELDS;
use super::setup::System;
use super::solver::Solver;
use super::state::{self, Clock};
use super::tools::{Brush, THROW};
use crate::gpu::{Pending, join};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task};
use crate::numerics::Threads;

pub struct CpuBodies {
    system: Arc<System>,
    solver: Solver,
}

impl CpuBodies {
    pub fn new(system: Arc<System>, threads: Threads, state: &State, params: &Params) -> Self {
        let particles = state::particles(state).to_vec();
        let constants = system.constants(params, particles.len());
        Self { solver: Solver::new(constants, system.method, Clock::of(state), particles, threads), system }
    }
}

impl Stepper for CpuBodies {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let (solver, units) = (&mut self.solver, self.system.units);
        let (mut rows, stop_tick) = (Vec::new(), state::stop_tick(batch.stop_time, units));
        while (rows.len() as u64) < batch.steps && join(solver.clock.ticks) < stop_tick && !solver.clock.has_blown_up()
        {
            let Ok(sums) = solver.step(task) else { break };
            rows.push(sums.row(solver.clock.time(units), solver.constants.mass, units));
        }
        Pending::ready(solver.clock.report(units, rows))
    }

    fn apply(&mut self, edit: &Edit) {
        let Solver { constants, clock, particles, .. } = &mut self.solver;
        match edit {
            Edit::Params(params) => *constants = self.system.constants(params, particles.len()),
            Edit::Action(action) if action.tool == THROW => {
                let thrown = self.system.thrown(action, constants);
                let [centre, velocity] = [clock.centre, clock.velocity].map(|own| constants.follows * own);
                particles.extend(thrown.into_iter().map(|particle| particle.moved(centre, velocity)));
                constants.count = particles.len() as u32;
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                let brush = Brush::new(action, constants, self.system.units);
                particles.iter_mut().for_each(|particle| brush.touch(particle, constants, clock));
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        let Solver { constants, clock, particles, .. } = &self.solver;
        Pending::ready(state::pack(*clock, particles, constants.capacity, self.system.units))
    }

    fn frame(&mut self) -> Frame {
        let Solver { constants, clock, particles, .. } = &self.solver;
        let positions: Vec<[f32; 4]> =
            particles.iter().map(|particle| constants.drawn(particle, clock).into()).collect();
        let mut fields: [Vec<f32>; FIELDS] = Default::default();
        for particle in particles {
            fields.iter_mut().zip(constants.fields(particle, clock)).for_each(|(field, value)| field.push(value));
        }
        self.system.frame(particles.len(), positions.into_flattened().into(), fields.map(Into::into))
    }
}
