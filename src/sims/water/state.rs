//! Converts water's clock and particles to and from a [`State`].

use super::clock::{Clock, StepMaxima, TICKS_PER_SECOND, ticks_to_seconds};
use super::particle::Particle;
use crate::model::{Scalar, State, state_struct};

state_struct! {
    /// The arrays of water's state. The tank adds the fingerprint of its obstacles.
    struct WaterState<'a> {
        /// The water particles, in order of id.
        particles: &'a [Particle] = "particles",
        /// The maxima of the last step, which set the length of the next.
        maxima: Scalar<StepMaxima> = "peaks",
        /// The phase of the tank's motion.
        phase: Scalar<u32> = "phase",
    }
}

/// Makes a state from `particles`, which may come in any order.
pub fn pack(clock: Clock, particles: impl ExactSizeIterator<Item = Particle>) -> State {
    let mut by_id = vec![Particle::default(); particles.len()];
    for particle in particles {
        if let Some(slot) = by_id.get_mut(particle.id as usize) {
            *slot = particle;
        }
    }
    let arrays = WaterState { particles: &by_id, maxima: Scalar(clock.maxima), phase: Scalar(clock.phase) };
    arrays.add_to(State::new(clock.step, ticks_to_seconds(clock.ticks)))
}

pub fn clock(state: &State) -> Clock {
    let WaterState { maxima: Scalar(maxima), phase: Scalar(phase), .. } = WaterState::of(state);
    Clock { step: state.step, ticks: (state.time * TICKS_PER_SECOND).round() as u64, phase, maxima }
}

/// The state's particles, in order of id.
pub fn particles(state: &State) -> &[Particle] {
    WaterState::of(state).particles
}
