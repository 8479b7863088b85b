//! Converts water's clock and particles to and from a [`State`].

use super::clock::{Clock, TICKS_PER_SECOND, ticks_to_seconds};
use super::particle::Particle;
use crate::model::State;

const PARTICLES: &str = "particles";
const MAXIMA: &str = "peaks";
const PHASE: &str = "phase";

/// Makes a state from `particles`, which may come in any order.
pub fn pack(clock: Clock, particles: impl ExactSizeIterator<Item = Particle>) -> State {
    let mut by_id = vec![Particle::default(); particles.len()];
    for particle in particles {
        if let Some(slot) = by_id.get_mut(particle.id as usize) {
            *slot = particle;
        }
    }
    State::new(clock.step, ticks_to_seconds(clock.ticks))
        .with(PARTICLES, &by_id)
        .with(MAXIMA, &[clock.maxima])
        .with(PHASE, &[clock.phase])
}

pub fn clock(state: &State) -> Clock {
    Clock {
        step: state.step,
        ticks: (state.time * TICKS_PER_SECOND).round() as u64,
        phase: state.array(PHASE).first().copied().unwrap_or_default(),
        maxima: state.array(MAXIMA).first().copied().unwrap_or_default(),
    }
}

/// The state's particles, in order of id.
pub fn particles(state: &State) -> &[Particle] {
    state.array(PARTICLES)
}
