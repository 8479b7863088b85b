//! Water's time, which is counted in whole ticks so that the GPU can add it up without `f64`.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use super::anchors::ListAge;

/// A tick is a nanosecond.
pub const TICKS_PER_SECOND: f64 = 1e9;
/// The phase of a motion is a 32-bit integer that wraps once a cycle, so it stays exact however long the run.
pub const PHASES_PER_CYCLE: f32 = (1u64 << 32) as f32;

/// All of a run's state except the particles and the bodies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub step: u64,
    pub ticks: u64,
    /// The phase of the tank's motion, which wraps once a cycle.
    pub phase: u32,
    pub maxima: StepMaxima,
    pub list_age: ListAge,
    pub piston: PistonClock,
}

impl Clock {
    /// The time since the start, in the precision that motions need.
    pub fn seconds(&self) -> f32 {
        ticks_to_seconds(self.ticks) as f32
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct PistonClock {
    /// The phase of the waves.
    pub phase: u32,
    /// The piston's x when the anchors were set.
    pub anchor: f32,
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

pub fn phase_per_tick(frequency: f32) -> f32 {
    frequency * PHASES_PER_CYCLE / TICKS_PER_SECOND as f32
}

pub fn phase_after(phase: u32, ticks: u32, phase_per_tick: f32) -> u32 {
    phase.wrapping_add((ticks as f32 * phase_per_tick + 0.5) as u32)
}

/// The phase as an angle from -pi to pi.
pub fn phase_to_radians(phase: u32) -> f32 {
    phase as i32 as f32 * (TAU / PHASES_PER_CYCLE)
}
