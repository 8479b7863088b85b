//! How a [`System`] starts a run and builds its steppers, and which saved states it accepts.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::clock::Clock;
use super::cpu::CpuStepper;
use super::gpu::GpuStepper;
use super::material::LAYER_COUNT;
use super::particle::{Particle, max_inverse_dt};
use super::state::{self, PlanetState};
use super::system::System;
use super::tools::MAX_THROWS;
use crate::gpu::Gpu;
use crate::model::{
    Analysis, FieldWriter, Interaction, Params, Restore, Results, RunDescription, Series, Setup, State, Stepper,
    binding_shortfall,
};
use crate::numerics::Threads;
use crate::select::{Backend, Workload};

impl Setup for System {
    fn description(&self) -> &RunDescription {
        &self.description
    }

    fn initial_state(&self, params: &Params) -> State {
        let (mut particles, main_body) = self.bodies.initial_particles(params);
        let constants = self.constants(params, particles.len());
        // The bodies were relaxed with gravity, which the run may have switched off.
        for particle in &mut particles {
            particle.potential *= constants.gravity;
        }

        let clock = Clock {
            body_centre: main_body.position,
            body_velocity: main_body.velocity,
            max_inverse_dt: max_inverse_dt(&particles),
            ..Clock::default()
        };
        state::pack(clock, &particles, constants.capacity, self.units)
    }

    fn workload(&self, _: &Series) -> Workload {
        Workload::Particles { count: self.description.size as u64 }
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        let bytes = self.bodies.constants.capacity as usize * size_of::<Particle>();
        binding_shortfall(gpu, "the particles", bytes, self.description.size)
    }

    fn cpu_stepper(self: Arc<Self>, backend: Backend, state: &State, params: &Params) -> Box<dyn Stepper> {
        Box::new(CpuStepper::new(self, Threads::pool_if(backend == Backend::Parallel), state, params))
    }

    fn gpu_stepper(self: Arc<Self>, gpu: &Gpu, state: &State, params: &Params) -> Result<Box<dyn Stepper>> {
        Ok(Box::new(GpuStepper::new(self, gpu, state, params)?))
    }

    fn field_writer(&self) -> Option<&dyn FieldWriter> {
        Some(self)
    }

    fn results(&self) -> &dyn Results {
        self
    }

    fn analysis(&self) -> &dyn Analysis {
        self
    }

    fn interaction(&self) -> &dyn Interaction {
        self
    }

    fn restore(&self) -> &dyn Restore {
        self
    }
}

impl Restore for System {
    fn check_state(&self, state: &State) -> Result<()> {
        let state = PlanetState::of(state);
        let count = state.particles().len();
        let is_possible =
            (0..=MAX_THROWS).any(|throws| count == self.description.size + throws * self.projectile_size());
        ensure!(is_possible, "its {count} particles are not those of this scene");

        // The shaders index by the layer with no bounds check.
        let has_known_layer = |particle: &Particle| (particle.layer as usize) < LAYER_COUNT;
        ensure!(state.slots.iter().all(has_known_layer), "a particle is of no known material");
        Ok(())
    }
}
