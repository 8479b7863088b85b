//! The coefficients of a step, computed once for all backends.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::params::{EARTH_GRAVITY, GRAVITY, VISCOSITY};
use super::setup::Lattice;
use super::state::Peaks;
use crate::model::Params;
use crate::numerics::grid::Grid;

/// kg/m³.
pub const REST_DENSITY: f32 = 1000.0;
/// The smoothing length h in particle spacings. The kernel reaches 2h, which holds about 75 neighbours.
pub const SMOOTHING: f32 = 1.3;
/// The speed of sound over the speed of a fall from the top of the water. Ten keeps compression near 1%.
const SOUND_OVER_FLOW: f32 = 10.0;
/// The delta of delta-SPH: how fast noise in the density diffuses away.
const DELTA: f32 = 0.1;
/// Added to r², in units of h², wherever it divides.
const SOFTENING: f32 = 0.01;
/// Particles keep this many spacings from a wall.
const WALL_MARGIN: f32 = 0.1;
/// The surge front is looked for within this many spacings of the floor.
const FLOOR_LAYER: f32 = 4.0;
/// A step lets sound cross this share of h.
pub const ACOUSTIC_LIMIT: f32 = 0.6;
/// A step lasts at most this share of `sqrt(h / acceleration)`.
pub const FORCE_LIMIT: f32 = 0.25;
/// Time is counted in whole nanoseconds, so that the GPU can add it up without `f64`.
pub const TICKS_PER_SECOND: f64 = 1e9;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Constants {
    pub grid: Grid,
    pub tank: Vec3,
    pub count: u32,
    pub gravity: Vec3,
    pub sound_speed: f32,
    /// `g / c²`: the gradient of compression in water at rest.
    pub lapse: Vec3,
    pub smoothing_length: f32,
    /// `1 / 2h`.
    pub inverse_support: f32,
    /// `0.01 h²`.
    pub softening: f32,
    /// `alpha c h`.
    pub viscosity: f32,
    /// `2 delta h c`.
    pub diffusion: f32,
    /// A particle's volume times Wendland's C2 gradient is `gradient_scale (1 - r / 2h)³ r`.
    pub gradient_scale: f32,
    pub wall_margin: f32,
    pub floor_layer: f32,
    /// The front is the particle of this rank from the far end: as many as fit across the tank.
    pub front_rank: u32,
}

impl Constants {
    pub fn new(lattice: &Lattice, params: &Params) -> Self {
        let spacing = lattice.spacing as f32;
        let h = SMOOTHING * spacing;
        let gravity = params.number(&GRAVITY) as f32;
        // Never softer than on Earth, since the water keeps its speed when gravity is turned down.
        let sound_speed = SOUND_OVER_FLOW * (2.0 * gravity.max(EARTH_GRAVITY as f32) * lattice.water_size().y).sqrt();
        Self {
            grid: Grid::new(lattice.tank_size(), 2.0 * h),
            tank: lattice.tank_size(),
            count: lattice.count() as u32,
            gravity: gravity * Vec3::NEG_Y,
            sound_speed,
            lapse: gravity * Vec3::NEG_Y / (sound_speed * sound_speed),
            smoothing_length: h,
            inverse_support: 0.5 / h,
            softening: SOFTENING * h * h,
            viscosity: params.number(&VISCOSITY) as f32 * sound_speed * h,
            diffusion: 2.0 * DELTA * h * sound_speed,
            gradient_scale: -105.0 / (16.0 * PI * SMOOTHING * SMOOTHING * SMOOTHING * h * h),
            wall_margin: WALL_MARGIN * spacing,
            floor_layer: FLOOR_LAYER * spacing,
            front_rank: lattice.water.z as u32,
        }
    }

    /// The length of the next step in ticks, from the peaks of the step before.
    pub fn step_ticks(&self, peaks: Peaks) -> u32 {
        let acoustic = ACOUSTIC_LIMIT * self.smoothing_length / (self.sound_speed + peaks.speed);
        let forced = FORCE_LIMIT * (self.smoothing_length / peaks.acceleration).sqrt();
        ((acoustic.min(forced) * TICKS_PER_SECOND as f32) as u32).max(1)
    }

    /// Water that outruns its own sound, or is NaN, has blown up.
    pub fn fault(&self, peaks: Peaks) -> Option<&'static str> {
        let is_sound = peaks.speed < self.sound_speed;
        (!is_sound)
            .then_some("the water blew up, moving faster than its speed of sound; raise viscosity or lower gravity")
    }

    /// Pascals per unit of compression.
    pub fn stiffness(&self) -> f32 {
        REST_DENSITY * self.sound_speed * self.sound_speed
    }
}
