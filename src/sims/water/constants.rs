//! The coefficients of a step, computed once for all backends.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::layout::{Lattice, Probe, ProbeKind};
use super::measure::MOST_PROBES;
use super::motion::Motion;
use super::obstacles::Obstacles;
use super::params::{EARTH_GRAVITY, GRAVITY, VISCOSITY};
use super::state::Peaks;
use crate::geometry::FieldGrid;
use crate::model::Params;
use crate::numerics::grid::Grid;
use crate::numerics::wendland::{SMOOTHING, WEIGHT_SCALE, shape};

/// kg/m³.
pub const REST_DENSITY: f32 = 1000.0;
/// The speed of sound over the speed of a fall from the top of the water. Ten keeps compression near 1%.
const SOUND_OVER_FLOW: f32 = 10.0;
/// The delta of delta-SPH: how fast noise in the density diffuses away.
const DELTA: f32 = 0.1;
/// Added to r², in units of h², wherever it divides.
const SOFTENING: f32 = 0.01;
/// The factor of a Riemann solver's limiter (Zhang, Hu and Adams 2017), which takes the shock out of an impact.
pub const LIMITER: f32 = 3.0;
/// Suction stops at this share of the pressure at the bottom, where air would get in. At 1, water loses 2.6% of its volume.
const MAX_SUCTION: f32 = 0.3;
/// Weightless water still holds together as it does under this share of Earth's gravity.
const MIN_GRAVITY_SHARE: f32 = 0.1;
/// Particles keep this many spacings from a wall or an obstacle.
pub const WALL_MARGIN: f32 = 0.1;
/// The surge front is looked for within this many spacings of the floor.
const FLOOR_LAYER: f32 = 4.0;
/// A step lets sound cross this share of h.
pub const ACOUSTIC_LIMIT: f32 = 0.6;
/// A step lasts at most this share of `sqrt(h / acceleration)`.
pub const FORCE_LIMIT: f32 = 0.25;
/// Water has blown up at this many times its speed of sound. A drop of spray can pass the speed itself.
pub const BLOWN_UP: f32 = 3.0;
/// Time is counted in whole nanoseconds, so that the GPU can add it up without `f64`.
pub const TICKS_PER_SECOND: f64 = 1e9;
/// A row of the series is taken after every so many steps, or more often where a pressure probe needs it.
const MOST_STEPS_PER_SAMPLE: f32 = 5.0;
const PRESSURE_SAMPLE_SECONDS: f32 = 1e-3;

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Constants {
    pub grid: Grid,
    pub field: FieldGrid,
    pub motion: Motion,
    /// Each probe's position, and 1 for pressure or 0 for height.
    pub probes: [Vec4; MOST_PROBES],
    pub tank: Vec3,
    /// Of the water's particles.
    pub count: u32,
    pub gravity: Vec3,
    pub sound_speed: f32,
    /// Only within this box is a fixed particle in reach.
    pub lining_low: Vec3,
    pub fixed_count: u32,
    pub lining_high: Vec3,
    pub probe_count: u32,
    pub smoothing_length: f32,
    /// `1 / 2h`.
    pub inverse_support: f32,
    /// `0.01 h²`.
    pub softening: f32,
    /// `alpha c h`.
    pub viscosity: f32,
    /// `2 delta h c`.
    pub diffusion: f32,
    /// A particle's volume times the kernel's gradient is `gradient_scale (1 - r / 2h)³ r`.
    pub gradient_scale: f32,
    pub wall_margin: f32,
    pub floor_layer: f32,
    /// The front is the particle of this rank from the far end: as many as fit across the tank.
    pub front_rank: u32,
    pub steps_per_sample: u32,
    /// Of the water at the start.
    pub depth: f32,
    pub spacing: f32,
    /// No compression is lower.
    pub min_compression: f32,
    pub padding: [u32; 3],
}

pub fn neighbour_grid(lattice: &Lattice) -> Grid {
    Grid::new(lattice.tank_size(), 2.0 * SMOOTHING * lattice.spacing as f32)
}

impl Constants {
    /// All but what the live parameters set, which [`Self::with`] adds.
    pub fn fixed(lattice: &Lattice, count: usize, obstacles: &Obstacles, probes: &[Probe]) -> Self {
        let (spacing, depth, grid) = (lattice.spacing as f32, lattice.water_reach().y, neighbour_grid(lattice));
        let (h, lining) = (SMOOTHING * spacing, obstacles.lining_bounds());
        let place = |probe: &Probe| {
            Vec3::from_array(probe.position.map(|value| value as f32))
                .extend((probe.kind == ProbeKind::Pressure).into())
        };
        let earthly_step = ACOUSTIC_LIMIT * h / (SOUND_OVER_FLOW * (2.0 * EARTH_GRAVITY as f32 * depth).sqrt());
        let reads_pressure = probes.iter().any(|probe| probe.kind == ProbeKind::Pressure);
        let steps_per_sample = if reads_pressure { PRESSURE_SAMPLE_SECONDS / earthly_step } else { f32::INFINITY };
        Self {
            grid,
            field: obstacles.field.grid,
            probes: std::array::from_fn(|index| probes.get(index).map_or(Vec4::ZERO, place)),
            tank: lattice.tank_size(),
            count: count as u32,
            lining_low: (lining.min - grid.radius()).min(Vec3::MAX),
            fixed_count: obstacles.fixed_particles().len() as u32,
            lining_high: (lining.max + grid.radius()).max(Vec3::MIN),
            probe_count: probes.len() as u32,
            smoothing_length: h,
            inverse_support: 0.5 / h,
            softening: SOFTENING * h * h,
            gradient_scale: -5.0 * WEIGHT_SCALE / (h * h),
            wall_margin: WALL_MARGIN * spacing,
            floor_layer: FLOOR_LAYER * spacing,
            front_rank: lattice.tank.z as u32,
            steps_per_sample: steps_per_sample.clamp(1.0, MOST_STEPS_PER_SAMPLE) as u32,
            depth,
            spacing,
            ..Self::zeroed()
        }
    }

    pub fn with(&self, params: &Params) -> Self {
        let (gravity, motion, h) = (params.number(&GRAVITY) as f32, Motion::new(params), self.smoothing_length);
        // Never softer than on Earth, since the water keeps its speed when gravity is turned down.
        let head = (gravity.max(EARTH_GRAVITY as f32) * self.depth).max(motion.head(gravity, self.tank));
        let sound_speed = SOUND_OVER_FLOW * (2.0 * head).sqrt();
        let (viscosity, diffusion) =
            (params.number(&VISCOSITY) as f32 * sound_speed * h, 2.0 * DELTA * h * sound_speed);
        let suction = MAX_SUCTION * gravity.max(MIN_GRAVITY_SHARE * EARTH_GRAVITY as f32) * self.depth;
        let min_compression = -suction / (sound_speed * sound_speed);
        Self { motion, gravity: gravity * Vec3::NEG_Y, sound_speed, viscosity, diffusion, min_compression, ..*self }
    }

    /// The length of the next step in ticks, from the peaks of the step before.
    pub fn step_ticks(&self, peaks: Peaks) -> u32 {
        let acoustic = ACOUSTIC_LIMIT * self.smoothing_length / (self.sound_speed + peaks.speed);
        let forced = FORCE_LIMIT * (self.smoothing_length / peaks.acceleration).sqrt();
        ((acoustic.min(forced) * TICKS_PER_SECOND as f32) as u32).max(1)
    }

    /// NaN counts as blown up too.
    pub fn fault(&self, peaks: Peaks) -> Option<&'static str> {
        let is_sound = peaks.speed < BLOWN_UP * self.sound_speed;
        (!is_sound)
            .then_some("the water blew up, moving far faster than its speed of sound; raise viscosity or lower gravity")
    }

    /// A compression within the limit of suction. NaN stays, so that it is noticed.
    #[inline(always)]
    pub fn floored(&self, compression: f32) -> f32 {
        if compression < self.min_compression { self.min_compression } else { compression }
    }

    /// Pascals per unit of compression.
    pub fn stiffness(&self) -> f32 {
        REST_DENSITY * self.sound_speed * self.sound_speed
    }

    /// A particle's volume times the kernel.
    #[inline(always)]
    pub fn weight(&self, offset: Vec3) -> f32 {
        let nearness = (1.0 - offset.length() * self.inverse_support).max(0.0);
        WEIGHT_SCALE * shape(nearness)
    }
}
