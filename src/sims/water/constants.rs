//! The coefficients of the SPH equations, computed once for all backends, and the small formulas that use them.
//!
//! In the comments, `h` is the smoothing length, `c` the speed of sound and `r` the distance between two particles.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::clock::{Clock, StepMaxima, TICKS_PER_SECOND, ticks_to_seconds};
use super::lattice::Lattice;
use super::layout::{MAX_PROBES, Probe, ProbeKind};
use super::motion::{BodyForces, TankMotion};
use super::obstacles::{Obstacles, WALL_MARGIN};
use super::params::{EARTH_GRAVITY, GRAVITY, VISCOSITY};
use super::particle::Particle;
use crate::geometry::FieldGrid;
use crate::model::{Params, Report};
use crate::numerics::grid::Grid;
use crate::numerics::wendland::{SMOOTHING, WEIGHT_SCALE, shape};

/// The density of water under no pressure, in kg/m³.
pub const REST_DENSITY: f32 = 1000.0;
/// The speed of sound over the speed of a fall from the top of the water. Ten keeps compression near 1%.
const SOUND_SPEED_FACTOR: f32 = 10.0;
/// The delta of delta-SPH: how fast noise in the density diffuses away.
const DELTA: f32 = 0.1;
/// What is added to r² wherever it divides, in units of h².
const SOFTENING: f32 = 0.01;
/// The factor of a Riemann solver's limiter (Zhang, Hu and Adams 2017), which takes the shock out of an impact.
pub const RIEMANN_LIMITER: f32 = 3.0;
/// Suction stops at this fraction of the pressure at the bottom, where air would get in.
/// At 1, water loses 2.6% of its volume.
const MAX_SUCTION: f32 = 0.3;
/// Weightless water still holds together as it does under this fraction of Earth's gravity.
const MIN_GRAVITY_FRACTION: f32 = 0.1;
/// The surge front is looked for within this many spacings of the floor.
const FRONT_LAYER_SPACINGS: f32 = 4.0;
/// A step lets sound cross this fraction of h.
pub const CFL_NUMBER: f32 = 0.6;
/// A step lasts at most this fraction of `sqrt(h / acceleration)`.
pub const FORCE_STEP_FACTOR: f32 = 0.25;
/// Water has blown up at this many times its speed of sound. A drop of spray can pass the speed of sound itself.
pub const MAX_MACH_NUMBER: f32 = 3.0;
/// A row of the series is taken after every so many steps, or more often where a pressure probe needs it.
const MAX_STEPS_PER_SAMPLE: f32 = 5.0;
const PRESSURE_SAMPLE_SECONDS: f32 = 1e-3;

/// Everything that a step reads but does not change. `water/types.wgsl` declares the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Constants {
    /// The grid of the neighbour search.
    pub grid: Grid,
    /// The grid of the obstacles' distance field.
    pub field_grid: FieldGrid,
    pub motion: TankMotion,
    /// Each probe's position, with a `w` of 1 for pressure or 0 for height.
    pub probes: [Vec4; MAX_PROBES],
    pub tank_size: Vec3,
    /// The number of water particles.
    pub particle_count: u32,
    pub gravity: Vec3,
    pub sound_speed: f32,
    /// The low corner of the box outside which no boundary particle is within reach.
    pub boundary_min: Vec3,
    /// The number of boundary particles.
    pub boundary_count: u32,
    /// The high corner of the box outside which no boundary particle is within reach.
    pub boundary_max: Vec3,
    pub probe_count: u32,
    pub smoothing_length: f32,
    /// `1 / 2h`.
    pub inverse_support: f32,
    /// `0.01 h²`.
    pub softening: f32,
    /// `alpha c h`.
    pub artificial_viscosity: f32,
    /// `2 delta h c`.
    pub density_diffusion: f32,
    /// A particle's volume times the kernel's gradient is `gradient_scale (1 - r / 2h)³ r`.
    pub gradient_scale: f32,
    /// Particles keep this many metres from a wall or an obstacle.
    pub wall_margin: f32,
    /// The surge front is looked for below this height, in metres.
    pub front_layer_height: f32,
    /// The surge front is the particle of this rank from the far end: as many as fit across the tank.
    pub front_rank: u32,
    pub steps_per_sample: u32,
    /// The height of the water's top at the start, in metres.
    pub water_depth: f32,
    /// The distance between particles at the start, in metres.
    pub spacing: f32,
    /// The compression at the limit of suction, which is negative.
    pub min_compression: f32,
    pub padding: [u32; 3],
}

impl Constants {
    /// The constants that follow from the geometry. The rest are zero until [`Self::with_params`] sets them.
    pub fn from_geometry(lattice: &Lattice, particle_count: usize, obstacles: &Obstacles, probes: &[Probe]) -> Self {
        let spacing = lattice.spacing as f32;
        let h = SMOOTHING * spacing;
        let water_depth = lattice.water_extent().y;
        let grid = lattice.neighbour_grid();
        let boundary_bounds = obstacles.boundary_bounds();
        let packed = |probe: &Probe| probe.point().extend((probe.kind == ProbeKind::Pressure).into());
        Self {
            grid,
            field_grid: obstacles.field.grid,
            probes: std::array::from_fn(|index| probes.get(index).map_or(Vec4::ZERO, packed)),
            tank_size: lattice.tank_size(),
            particle_count: particle_count as u32,
            boundary_min: (boundary_bounds.min - grid.radius()).min(Vec3::MAX),
            boundary_count: obstacles.boundary_particles().len() as u32,
            boundary_max: (boundary_bounds.max + grid.radius()).max(Vec3::MIN),
            probe_count: probes.len() as u32,
            smoothing_length: h,
            inverse_support: 0.5 / h,
            softening: SOFTENING * h * h,
            gradient_scale: -5.0 * WEIGHT_SCALE / (h * h),
            wall_margin: WALL_MARGIN * spacing,
            front_layer_height: FRONT_LAYER_SPACINGS * spacing,
            front_rank: lattice.tank_sites.z as u32,
            steps_per_sample: steps_per_sample(probes, h, water_depth),
            water_depth,
            spacing,
            ..Self::zeroed()
        }
    }

    /// Sets the constants that follow from the live parameters: gravity, viscosity and the tank's motion.
    pub fn with_params(&self, params: &Params) -> Self {
        let gravity = params.get(GRAVITY);
        let alpha = params.get(VISCOSITY);
        let motion = TankMotion::new(params);
        let h = self.smoothing_length;

        // Sound is never slower than on Earth, since the water keeps its speed when gravity is turned down.
        let energy_of_fall = gravity.max(EARTH_GRAVITY as f32) * self.water_depth;
        let specific_energy = energy_of_fall.max(motion.max_specific_energy(gravity, self.tank_size));
        let sound_speed = SOUND_SPEED_FACTOR * (2.0 * specific_energy).sqrt();

        let suction = MAX_SUCTION * gravity.max(MIN_GRAVITY_FRACTION * EARTH_GRAVITY as f32) * self.water_depth;
        Self {
            motion,
            gravity: gravity * Vec3::NEG_Y,
            sound_speed,
            artificial_viscosity: alpha * sound_speed * h,
            density_diffusion: 2.0 * DELTA * h * sound_speed,
            min_compression: -suction / (sound_speed * sound_speed),
            ..*self
        }
    }

    /// The length of the next step in ticks, from the CFL and force conditions on the `maxima` of the step before.
    pub fn time_step_ticks(&self, maxima: StepMaxima) -> u32 {
        let cfl_limit = CFL_NUMBER * self.smoothing_length / (self.sound_speed + maxima.speed);
        let force_limit = FORCE_STEP_FACTOR * (self.smoothing_length / maxima.acceleration).sqrt();
        ((cfl_limit.min(force_limit) * TICKS_PER_SECOND as f32) as u32).max(1)
    }

    /// The body forces at a `phase` of the tank's motion.
    pub fn body_forces(&self, phase: u32) -> BodyForces {
        self.motion.body_forces(phase, self.gravity, self.sound_speed)
    }

    /// The message for the user if the water has blown up. A speed of NaN counts as blown up.
    pub fn fault(&self, maxima: StepMaxima) -> Option<&'static str> {
        if maxima.speed < MAX_MACH_NUMBER * self.sound_speed {
            None
        } else {
            Some("the water blew up, moving far faster than its speed of sound; raise viscosity or lower gravity")
        }
    }

    /// The report of a batch that ended at `clock` and sampled these `rows` of the series.
    pub fn report(&self, clock: Clock, rows: Vec<Vec<f64>>) -> Report {
        Report {
            step: clock.step,
            time: ticks_to_seconds(clock.ticks),
            rows,
            fault: self.fault(clock.maxima),
            ..Report::default()
        }
    }

    /// Raises a compression to the limit of suction. Unlike `f32::max`, it keeps NaN, so that NaN is noticed.
    #[inline(always)]
    pub fn limit_suction(&self, compression: f32) -> f32 {
        if compression < self.min_compression { self.min_compression } else { compression }
    }

    /// `rho0 c²` in pascals. The equation of state is `pressure = bulk modulus × compression`.
    pub fn bulk_modulus(&self) -> f32 {
        REST_DENSITY * self.sound_speed * self.sound_speed
    }

    /// The kernel's support, `2h`: particles further apart do not interact.
    pub fn support_radius(&self) -> f32 {
        self.inverse_support.recip()
    }

    /// A particle's volume times the kernel at `offset` from it.
    #[inline(always)]
    pub fn kernel_weight(&self, offset: Vec3) -> f32 {
        let nearness = (1.0 - offset.length() * self.inverse_support).max(0.0);
        WEIGHT_SCALE * shape(nearness)
    }

    /// A particle's speed, pressure and density. `water/fields.wgsl` computes the same on the GPU.
    pub fn field_values(&self, particle: &Particle) -> [f32; 3] {
        let pressure = self.bulk_modulus() * particle.compression;
        let density = REST_DENSITY * (1.0 + particle.compression);
        [particle.velocity.length(), pressure, density]
    }
}

/// How many steps pass between rows of the series. It assumes Earth's gravity, so no live parameter changes it.
fn steps_per_sample(probes: &[Probe], smoothing_length: f32, water_depth: f32) -> u32 {
    if !probes.iter().any(|probe| probe.kind == ProbeKind::Pressure) {
        return MAX_STEPS_PER_SAMPLE as u32;
    }
    let sound_speed = SOUND_SPEED_FACTOR * (2.0 * EARTH_GRAVITY as f32 * water_depth).sqrt();
    let step_seconds = CFL_NUMBER * smoothing_length / sound_speed;
    (PRESSURE_SAMPLE_SECONDS / step_seconds).clamp(1.0, MAX_STEPS_PER_SAMPLE) as u32
}
