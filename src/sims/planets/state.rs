//! How the particles and the clock are stored in a [`State`].

use super::clock::Clock;
use super::particle::Particle;
use super::units::Units;
use crate::gpu::join;
use crate::model::{Scalar, State, state_struct};

state_struct! {
    pub struct PlanetState<'a> {
        /// The particles in use, followed by unused slots for the projectiles that are yet to be thrown.
        pub slots: &'a [Particle] = "particles",
        clock: Scalar<Clock> = "clock",
        /// The number of particles in use.
        count: Scalar<u32> = "count",
    }
}

impl<'a> PlanetState<'a> {
    /// The particles in use. There are none if the stored count is too large.
    pub fn particles(&self) -> &'a [Particle] {
        self.slots.get(..self.count.0 as usize).unwrap_or_default()
    }

    pub fn clock(&self) -> Clock {
        self.clock.0
    }
}

/// Makes a state that has `capacity` slots for particles.
pub fn pack(clock: Clock, particles: &[Particle], capacity: u32, units: Units) -> State {
    let mut slots = particles.to_vec();
    slots.resize(capacity as usize, Particle::default());
    let stored =
        PlanetState { slots: &slots, clock: Scalar(Clock { dt: 0.0, ..clock }), count: Scalar(particles.len() as u32) };
    stored.add_to(State::new(join(clock.step), clock.time(units)))
}
