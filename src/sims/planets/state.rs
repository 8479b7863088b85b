//! How the particles and the clock are stored in a [`State`].

use super::clock::Clock;
use super::particle::Particle;
use super::units::Units;
use crate::gpu::join;
use crate::model::State;

const PARTICLES: &str = "particles";
const CLOCK: &str = "clock";
const COUNT: &str = "count";

/// Makes a state with `capacity` slots for particles. The unused ones are for projectiles that are yet to be thrown.
pub fn pack(clock: Clock, particles: &[Particle], capacity: u32, units: Units) -> State {
    let mut slots = particles.to_vec();
    slots.resize(capacity as usize, Particle::default());
    State::new(join(clock.step), clock.time(units))
        .with(PARTICLES, &slots)
        .with(CLOCK, &[Clock { dt: 0.0, ..clock }])
        .with(COUNT, &[particles.len() as u32])
}

pub fn clock(state: &State) -> Clock {
    state.array(CLOCK).first().copied().unwrap_or_default()
}

/// The particles in use, followed by the unused slots.
pub fn all_slots(state: &State) -> &[Particle] {
    state.array(PARTICLES)
}

/// The particles in use. There are none if the stored count is missing or too large.
pub fn particles(state: &State) -> &[Particle] {
    let Some(&count) = state.array::<u32>(COUNT).first() else { return &[] };
    all_slots(state).get(..count as usize).unwrap_or_default()
}
