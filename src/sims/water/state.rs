//! Water's state, and its form as a [`State`].

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::constants::{Constants, REST_DENSITY, TICKS_PER_SECOND};
use crate::model::{Report, State};

const PARTICLES: &str = "particles";
const PEAKS: &str = "peaks";
const PHASE: &str = "phase";

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Particle {
    pub position: Vec3,
    /// `density / rest density - 1`. Unlike the density, it keeps its digits in `f32`.
    pub compression: f32,
    pub velocity: Vec3,
    pub id: u32,
}

impl Particle {
    /// Speed, pressure and density: the fields of the outline.
    pub fn fields(&self, constants: &Constants) -> [f32; 3] {
        [self.velocity.length(), constants.stiffness() * self.compression, REST_DENSITY * (1.0 + self.compression)]
    }
}

/// The largest speed and acceleration of a step. They set the length of the next.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Peaks {
    pub speed: f32,
    pub acceleration: f32,
}

impl Peaks {
    /// Compares bits, in which NaN is above every number, so that it is never lost.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        let larger = |a: f32, b: f32| f32::from_bits(a.to_bits().max(b.to_bits()));
        Self { speed: larger(self.speed, other.speed), acceleration: larger(self.acceleration, other.acceleration) }
    }
}

pub fn seconds(ticks: u64) -> f64 {
    ticks as f64 / TICKS_PER_SECOND
}

/// All of the state but the particles.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clockwork {
    pub step: u64,
    pub ticks: u64,
    /// Of the tank's motion.
    pub phase: u32,
    pub peaks: Peaks,
}

impl Clockwork {
    pub fn of(state: &State) -> Self {
        Self {
            step: state.step,
            ticks: (state.time * TICKS_PER_SECOND).round() as u64,
            phase: state.array(PHASE).first().copied().unwrap_or_default(),
            peaks: state.array(PEAKS).first().copied().unwrap_or_default(),
        }
    }

    pub fn report(&self, constants: &Constants, rows: Vec<Vec<f64>>) -> Report {
        Report {
            step: self.step,
            time: seconds(self.ticks),
            rows,
            fault: constants.fault(self.peaks),
            ..Report::default()
        }
    }
}

/// The tick from which no step starts.
pub fn stop_tick(stop_time: f64) -> u64 {
    (stop_time * TICKS_PER_SECOND).ceil() as u64
}

/// The state of `particles`, which may come in any order.
pub fn pack(
    Clockwork { step, ticks, phase, peaks }: Clockwork,
    particles: impl ExactSizeIterator<Item = Particle>,
) -> State {
    let mut by_id = vec![Particle::default(); particles.len()];
    for particle in particles {
        if let Some(slot) = by_id.get_mut(particle.id as usize) {
            *slot = particle;
        }
    }
    State::new(step, seconds(ticks)).with(PARTICLES, &by_id).with(PEAKS, &[peaks]).with(PHASE, &[phase])
}

/// In order of id.
pub fn particles(state: &State) -> &[Particle] {
    state.array(PARTICLES)
}
