//! The step count, the time and the adaptive time step. Time is counted in whole ticks, so that the GPU can add it up
//! without `f64`.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec3};

use super::units::Units;
use crate::gpu::{join, split};
use crate::model::Report;

/// The ticks in one of the solver's units of time.
pub const TICKS_PER_UNIT: f32 = (1 << 24) as f32;
/// A run has blown up once it needs this many steps for a unit of time.
pub const BLOW_UP_INVERSE_DT: f32 = 1e6;

/// The part of the state that belongs to no one particle.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Clock {
    /// The number of steps taken, as the two halves of a `u64`.
    pub step: UVec2,
    /// The time in ticks, as the two halves of a `u64`.
    pub ticks: UVec2,
    /// The centre of the main body, which the view can follow.
    pub body_centre: Vec3,
    /// The length of the step that is underway on the GPU, or zero if the run has stopped.
    pub dt: f32,
    /// The velocity of the main body.
    pub body_velocity: Vec3,
    /// One over the longest time step that is stable for every particle.
    pub max_inverse_dt: f32,
}

impl Clock {
    /// Starts a step, and returns its length. `planets/tick.wgsl` does the same on the GPU.
    pub fn tick(&mut self, max_dt: f32) -> f32 {
        let ticks = (self.max_inverse_dt.recip().min(max_dt) * TICKS_PER_UNIT) as u64;
        self.step = split(join(self.step) + 1);
        self.ticks = split(join(self.ticks) + ticks);
        ticks as f32 / TICKS_PER_UNIT
    }

    pub fn has_blown_up(&self) -> bool {
        self.max_inverse_dt >= BLOW_UP_INVERSE_DT
    }

    /// The time in the scene's unit: seconds for planets.
    pub fn time(&self, units: Units) -> f64 {
        join(self.ticks) as f64 / f64::from(TICKS_PER_UNIT) * units.time
    }

    /// The report of a batch that ended at this clock, with a row of the series for each of its steps.
    pub fn report(&self, units: Units, rows: Vec<Vec<f64>>) -> Report {
        let fault = self.has_blown_up().then_some("the matter has blown up; raise viscosity, or heat and push it less");
        Report { step: join(self.step), time: self.time(units), rows, fault, ..Report::default() }
    }
}

/// The first tick at which no step may start, for a `stop_time` in the scene's unit.
pub fn stop_tick(stop_time: f64, units: Units) -> u64 {
    (stop_time / units.time * f64::from(TICKS_PER_UNIT)).ceil() as u64
}
