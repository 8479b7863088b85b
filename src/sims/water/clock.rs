//! Water's time, which is counted in whole ticks so that the GPU can add it up without `f64`.

use bytemuck::{Pod, Zeroable};

/// A tick is a nanosecond.
pub const TICKS_PER_SECOND: f64 = 1e9;

/// All of a run's state except the particles.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub step: u64,
    pub ticks: u64,
    /// The phase of the tank's motion, which wraps once a cycle.
    pub phase: u32,
    pub maxima: StepMaxima,
}

/// The largest speed and acceleration of any particle in a step. They set the length of the next step.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct StepMaxima {
    pub speed: f32,
    pub acceleration: f32,
}

impl StepMaxima {
    /// Takes the larger of each member. It compares bits, in which NaN is above every number, so NaN is never lost.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        let larger = |a: f32, b: f32| f32::from_bits(a.to_bits().max(b.to_bits()));
        Self { speed: larger(self.speed, other.speed), acceleration: larger(self.acceleration, other.acceleration) }
    }
}

pub fn ticks_to_seconds(ticks: u64) -> f64 {
    ticks as f64 / TICKS_PER_SECOND
}

/// The first tick at which no step starts, for a run that stops at `stop_time` seconds.
pub fn stop_tick(stop_time: f64) -> u64 {
    (stop_time * TICKS_PER_SECOND).ceil() as u64
}
