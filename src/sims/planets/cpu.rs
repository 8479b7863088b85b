//! The serial and parallel backends: a [`Stepper`] round the CPU's [`Solver`].

use std::sync::Arc;

use super::clock;
use super::constants::FIELD_COUNT;
use super::solver::Solver;
use super::state::{self, PlanetState};
use super::system::System;
use super::tools::{Brush, THROW};
use crate::gpu::{Pending, join};
use crate::model::{Batch, Edit, Frame, Params, Report, State, Stepper, Task};
use crate::numerics::Threads;

pub struct CpuStepper {
    system: Arc<System>,
    solver: Solver,
}

impl CpuStepper {
    pub fn new(system: Arc<System>, threads: Threads, state: &State, params: &Params) -> Self {
        let state = PlanetState::of(state);
        let constants = system.constants(params, state.particles().len());
        let solver = Solver::new(constants, system.method, state.clock(), state.particles().to_vec(), threads);
        Self { system, solver }
    }
}

impl Stepper for CpuStepper {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let solver = &mut self.solver;
        let units = self.system.units;
        let stop_tick = clock::stop_tick(batch.stop_time, units);

        let mut rows = Vec::new();
        while (rows.len() as u64) < batch.steps && join(solver.clock.ticks) < stop_tick && !solver.clock.has_blown_up()
        {
            let Ok(sums) = solver.step(task) else { break };
            rows.push(sums.series_row(solver.clock.time(units), solver.constants.particle_mass, units));
        }
        Pending::ready(solver.clock.report(units, rows))
    }

    fn apply(&mut self, edit: &Edit) {
        let Solver { constants, clock, particles, .. } = &mut self.solver;
        match edit {
            Edit::Params(params) => *constants = self.system.constants(params, particles.len()),
            Edit::Action(action) if action.tool == THROW => {
                let thrown = self.system.projectile_particles(action, constants);
                let centre = constants.follows_body * clock.body_centre;
                let velocity = constants.follows_body * clock.body_velocity;
                particles.extend(thrown.into_iter().map(|particle| particle.shifted(centre, velocity)));
                constants.count = particles.len() as u32;
            }
            Edit::Paint(_) => {}
            Edit::Action(action) => {
                let brush = Brush::new(action, constants, self.system.units);
                for particle in particles {
                    brush.apply(particle, constants, clock);
                }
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
            particles.iter().map(|particle| constants.drawn_point(particle, clock).into()).collect();
        let mut fields: [Vec<f32>; FIELD_COUNT] = Default::default();
        for particle in particles {
            for (field, value) in fields.iter_mut().zip(constants.field_values(particle, clock)) {
                field.push(value);
            }
        }
        self.system.frame(constants, clock.body_centre, positions.into_flattened().into(), fields.map(Into::into))
    }
}
