//! The time step on the CPU: a symplectic Euler step of delta-SPH, and of the rigid bodies in the water.
//!
//! Serial and parallel run the same chunks of particles through the same code, so they give the same bits.

use std::sync::Arc;

use super::PARTICLES_PER_CHUNK;
use super::contents::Contents;
use super::integration::{Drift, Kick, PassInputs};
use crate::gpu::Pending;
use crate::model::{Batch, Cancelled, Edit, Frame, Params, Report, State, Stepper, Task, Values, pass};
use crate::numerics::Threads;
use crate::sims::water::bodies::{BodyState, Load, Step, StoppedMomentum};
use crate::sims::water::clock::{self, Clock, PistonClock, StepMaxima, phase_after, ticks_to_seconds};
use crate::sims::water::constants::Constants;
use crate::sims::water::measure::{BodyReading, Sums};
use crate::sims::water::motion::BodyForces;
use crate::sims::water::obstacles::{Skin, SkinVertex};
use crate::sims::water::particle::Neighbour;
use crate::sims::water::scenery::Moment;
use crate::sims::water::tank::Tank;
use crate::sims::water::tools::{GRAB, Touch};

pub struct CpuWater {
    tank: Arc<Tank>,
    constants: Constants,
    contents: Contents,
    /// The water with its new velocities.
    kicked: Vec<Neighbour>,
    /// The body forces of the latest step, or `None` before the first.
    body_forces: Option<BodyForces>,
}

impl CpuWater {
    pub fn new(tank: Arc<Tank>, threads: Threads, state: &State, params: &Params) -> Self {
        let constants = tank.constants(params);
        Self {
            contents: Contents::new(threads, state, &constants),
            tank,
            constants,
            kicked: Vec::new(),
            body_forces: None,
        }
    }

    #[cfg(test)]
    pub fn with_arch(mut self, arch: pulp::Arch) -> Self {
        self.contents.arch = arch;
        self
    }

    /// Takes one time step. The continuity equation must see the new velocities: with the old ones, the water explodes.
    fn step(&mut self, task: &Task) -> Result<(), Cancelled> {
        task.check()?;
        let constants = &self.constants;
        let contents = &mut self.contents;
        let ticks = constants.time_step_ticks(contents.clock.maxima);
        let dt = ticks_to_seconds(ticks.into()) as f32;
        let mut next = clock_after(&contents.clock, ticks, dt, constants);
        let body_forces = self.body_forces.insert(constants.body_forces(contents.clock.phase));
        let step =
            Step { constants, body_forces, dt, ticks, end_time: next.seconds(), is_anchoring: next.list_age.is_new() };

        contents.update_lists(constants, task)?;
        let loads = pass("boundary", || contents.extrapolate_boundary(&self.tank, constants));
        let bodies = pass("bodies", || advance_bodies(contents, &self.tank, &loads, &step));
        let maxima = pass("force", || momentum_equation_and_kick(contents, &mut self.kicked, &step, task))?;
        contents.carry_boundary(&self.tank, &bodies);
        let stopped = pass("density", || {
            continuity_equation_and_drift(contents, &self.kicked, &self.tank, &bodies, &step, task)
        })?;

        let speeds = bodies.iter().zip(&self.tank.bodies().list).map(|(state, body)| state.max_speed(&body.spec));
        next.maxima = speeds.fold(maxima, |maxima, speed| maxima.max(StepMaxima { speed, acceleration: 0.0 }));
        std::mem::swap(&mut contents.water, &mut contents.spare);
        contents.bodies.states = bodies;
        contents.bodies.stopped = stopped;
        contents.clock = next;
        if step.is_anchoring {
            contents.set_anchors(&self.tank, constants);
        }
        Ok(())
    }

    fn sample(&self) -> Vec<f64> {
        let Contents { threads, water, bodies, clock, .. } = &self.contents;
        let columns = &self.tank.columns;
        let sums =
            Sums::of(*threads, water, &columns.probe_points, &self.constants, &self.body_forces.unwrap_or_default());
        let readings: Vec<_> = bodies.states.iter().map(BodyReading::of).collect();
        columns.row(ticks_to_seconds(clock.ticks), &sums, &readings, &self.constants)
    }

    /// The pressure at each vertex of `skin`. `water/skin.wgsl` computes the same on the GPU.
    fn skin_pressures(&self, skin: &Skin) -> Values {
        let pressure = |vertex: &SkinVertex| {
            let compressions = vertex.particles.map(|index| self.contents.boundary[index as usize].compression);
            self.constants.bulk_modulus() * glam::Vec4::from(compressions).dot(vertex.weights.into())
        };
        skin.vertices.iter().map(pressure).collect::<Vec<_>>().into()
    }
}

/// The clock after a step of so many `ticks`, or `dt` seconds. Its maxima are still those of the step before.
fn clock_after(clock: &Clock, ticks: u32, dt: f32, constants: &Constants) -> Clock {
    let step = clock.step + 1;
    let list_age = clock.list_age.after_step(step, dt * clock.maxima.speed / constants.spacing);
    Clock {
        step,
        ticks: clock.ticks + u64::from(ticks),
        phase: phase_after(clock.phase, ticks, constants.motion.phase_per_tick),
        maxima: clock.maxima,
        list_age,
        piston: PistonClock {
            phase: phase_after(clock.piston.phase, ticks, constants.waves.phase_per_tick),
            anchor: if list_age.is_new() { constants.walls_at(clock).after(dt).low.x } else { clock.piston.anchor },
        },
    }
}

/// The bodies after `step`, under the `loads` of the water's pressure, the water that they stopped, and their contacts.
fn advance_bodies(contents: &Contents, tank: &Tank, loads: &[Load], step: &Step) -> Vec<BodyState> {
    let states = &contents.bodies.states;
    let contacts = tank.bodies().contact_loads(states, &step.constants.walls_at(&contents.clock), step.constants);
    let mut next = Vec::with_capacity(states.len());
    for (index, body) in tank.bodies().list.iter().enumerate() {
        let water = loads[index] + contents.bodies.stopped[index].as_load(&body.spec, step.dt);
        next.push(body.advance(index, states[index], water, contacts[index], step));
    }
    next
}

/// Fills `kicked` from the water with the new velocities.
fn momentum_equation_and_kick(
    contents: &Contents,
    kicked: &mut Vec<Neighbour>,
    step: &Step,
    task: &Task,
) -> Result<StepMaxima, Cancelled> {
    let inputs = PassInputs::new(step, &contents.clock, &contents.water, &contents.boundary);
    kicked.resize(contents.water.len(), Neighbour::default());
    let chunks = kicked.chunks_mut(PARTICLES_PER_CHUNK).zip(&contents.neighbours.of_water).enumerate();
    let maxima = contents.threads.map(chunks, |(chunk, (output, lists))| {
        task.check()?;
        Ok(contents.arch.dispatch(Kick { inputs, first: chunk * PARTICLES_PER_CHUNK, lists, output }))
    });
    maxima.into_iter().try_fold(StepMaxima::default(), |all, chunk| Ok(all.max(chunk?)))
}

/// Fills the spare particles from `kicked` with the new compressions and positions.
/// Returns the momentum that each body, in its new state among `states`, has stopped.
fn continuity_equation_and_drift(
    contents: &mut Contents,
    kicked: &[Neighbour],
    tank: &Tank,
    states: &[BodyState],
    step: &Step,
    task: &Task,
) -> Result<Vec<StoppedMomentum>, Cancelled> {
    let inputs = PassInputs::new(step, &contents.clock, kicked, &contents.boundary);
    let bodies = tank.bodies();
    let chunks = contents.spare.chunks_mut(PARTICLES_PER_CHUNK).zip(&contents.neighbours.of_water).enumerate();
    let stops = contents.threads.map(chunks, |(chunk, (output, lists))| {
        task.check()?;
        Ok(contents.arch.dispatch(Drift { inputs, bodies, states, first: chunk * PARTICLES_PER_CHUNK, lists, output }))
    });

    let mut stopped = vec![StoppedMomentum::default(); states.len()];
    for chunk in stops {
        for (body, momentum) in chunk? {
            stopped[body].add(momentum);
        }
    }
    Ok(stopped)
}

impl Stepper for CpuWater {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let stop_tick = clock::stop_tick(batch.stop_time);
        let mut rows = Vec::new();
        for _ in 0..batch.steps {
            let Contents { clock, water, .. } = &self.contents;
            if clock.ticks >= stop_tick || self.tank.fault(&self.constants, clock, water.len()).is_some() {
                break;
            }
            if let Err(Cancelled) = self.step(task) {
                break;
            }
            if self.contents.clock.step.is_multiple_of(self.constants.steps_per_sample.into()) {
                rows.push(pass("measure", || self.sample()));
            }
        }
        Pending::ready(self.tank.report(&self.constants, &self.contents.clock, self.contents.water.len(), rows))
    }

    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Params(params) => self.constants = self.tank.constants(params),
            Edit::Paint(_) => {}
            Edit::Action(action) if action.tool == GRAB => {
                let touch = Touch::new(action, &self.constants);
                self.tank.bodies().grab(&mut self.contents.bodies.states, &touch, &self.constants);
            }
            Edit::Action(action) => {
                let touch = Touch::new(action, &self.constants);
                for particle in &mut self.contents.water {
                    particle.velocity = touch.velocity_after(particle.position, particle.velocity);
                }
            }
        }
    }

    fn state(&mut self) -> Pending<State> {
        Pending::ready(self.contents.to_state(&self.tank))
    }

    fn frame(&mut self) -> Frame {
        let lacks_pressures = self.body_forces.is_none() && self.tank.bodies().named().next().is_some();
        if lacks_pressures && self.contents.update_lists(&self.constants, &Task::default()).is_ok() {
            self.contents.extrapolate_boundary(&self.tank, &self.constants);
        }

        let Contents { water, clock, bodies, .. } = &self.contents;
        let positions: Vec<[f32; 4]> = water.iter().map(|particle| particle.position.extend(0.0).into()).collect();
        let velocities: Vec<[f32; 4]> = water.iter().map(|particle| particle.velocity.extend(0.0).into()).collect();
        let fields = std::array::from_fn(|field| {
            let value =
                |particle: &Neighbour| self.constants.field_values(particle.velocity, particle.compression)[field];
            Values::from(water.iter().map(value).collect::<Vec<_>>())
        });
        let moment = Moment {
            constants: &self.constants,
            phase: clock.phase,
            piston_x: self.constants.walls_at(clock).low.x,
            bodies: &bodies.states,
            time: ticks_to_seconds(clock.ticks),
            positions: positions.into_flattened().into(),
            velocities: velocities.into_flattened().into(),
            particle_count: water.len(),
            fields,
            skin_pressures: self.tank.scenery.skins.iter().map(|skin| (self.skin_pressures(skin), 0)).collect(),
        };
        self.tank.scenery.frame(self.tank.bodies(), moment)
    }
}
