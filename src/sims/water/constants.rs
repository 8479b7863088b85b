//! The coefficients of the SPH equations, computed once for all backends, and the small formulas that use them.
//!
//! In the comments, `h` is the smoothing length, `c` the speed of sound and `r` the distance between two particles.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3};

use super::bodies::{Bodies, Body};
use super::clock::{Clock, StepMaxima, TICKS_PER_SECOND};
use super::inlets::InletBuffer;
use super::lattice::{Lattice, sites_in_box};
use super::layout::{MAX_OPENINGS, Probe, ProbeKind};
use super::motion::{BodyForces, TankMotion};
use super::outlets::OutletBox;
use super::params::{EARTH_GRAVITY, FLUID_DENSITY, GRAVITY, KINEMATIC_VISCOSITY, VISCOSITY, WALLS, WallFriction};
use super::walls::{WALL_MARGIN, Walls};
use super::waves::WaveMaker;
use crate::geometry::FieldGrid;
use crate::model::Params;
use crate::numerics::grid::Grid;
use crate::numerics::wendland::{shape, weight_scale};

/// The speed of sound over the speed of a fall from the top of the water. Ten keeps compression near 1%.
const SOUND_SPEED_FACTOR: f32 = 10.0;
/// The delta of delta-SPH: how fast noise in the density diffuses away.
const DELTA: f32 = 0.1;
/// What is added to r² wherever it divides, in units of h².
const SOFTENING: f32 = 0.01;
/// The factor of a Riemann solver's limiter (Zhang, Hu and Adams 2017), which takes the shock out of an impact.
pub const RIEMANN_LIMITER: f32 = 3.0;
/// Water slides past a boundary particle with no dissipation up to this fraction of the speed of sound. Faster, it is an
/// impact. At 0, friction takes two thirds more from a floating sphere's heave than its waves do. From 0.03,
/// the pressure on Kleefsman's box overshoots.
pub const SLIDING_MACH_NUMBER: f32 = 0.02;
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
/// A step lasts at most this fraction of `h² / viscosity` (Morris, Fox and Zhu 1997).
const VISCOUS_STEP_FACTOR: f32 = 0.125;
/// The artificial viscosity acts as a kinematic viscosity of `alpha c h` over this. It is twice Monaghan's 10, since it
/// only acts on particles that approach each other.
const ARTIFICIAL_OVER_KINEMATIC: f32 = 20.0;
/// Water has blown up at this many times its speed of sound. A drop of spray can pass the speed of sound itself.
pub const MAX_MACH_NUMBER: f32 = 3.0;
/// The fastest that a tool moves water or a body, over the speed of sound. Faster would compress the water visibly.
pub const MAX_TOOL_MACH_NUMBER: f32 = 0.08;
/// A body takes the water's own step if its mass is this many particles for each square spacing of its surface.
const MIN_MASS_PER_SURFACE_SITE: f32 = 0.5;
/// A row of the series is taken after every so many steps, or more often where a pressure probe needs it.
const MAX_STEPS_PER_SAMPLE: f32 = 5.0;
const PRESSURE_SAMPLE_SECONDS: f32 = 1e-3;

/// Everything that a step reads but does not change. `water/types.wgsl` declares the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Constants {
    /// The grid of the neighbour search.
    pub grid: Grid,
    /// The grid of the fixed obstacles' distance field.
    pub field_grid: FieldGrid,
    pub motion: TankMotion,
    pub waves: WaveMaker,
    pub inlets: [InletBuffer; MAX_OPENINGS],
    pub outlets: [OutletBox; MAX_OPENINGS],
    pub tank_size: Vec3,
    /// The water particles that there is room for: the budget, and what the inlets can release on top of it.
    pub capacity: u32,
    pub gravity: Vec3,
    pub sound_speed: f32,
    /// The number of boundary particles.
    pub boundary_count: u32,
    pub probe_count: u32,
    pub smoothing_length: f32,
    /// `1 / 2h`.
    pub inverse_support: f32,
    /// `0.01 h²`.
    pub softening: f32,
    /// `alpha c h`, less what the physical viscosity already provides.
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
    /// The height of the water's top at the start, or of the highest inlet, in metres.
    pub water_depth: f32,
    /// The distance between particles at the start, in metres.
    pub spacing: f32,
    /// The compression at the limit of suction, which is negative.
    pub min_compression: f32,
    /// The fluid's density under no pressure, in kg/m³.
    pub rest_density: f32,
    /// The kinematic viscosity times [`Constants::morris_factor`].
    pub viscosity: f32,
    /// One if the fluid sticks to walls, and zero if it slides.
    pub is_no_slip: u32,
    /// The longest step that the viscosity allows, in seconds.
    pub max_step: f32,
    /// The lowest that the pressure term of a pair with a wall can be. It is zero unless a viscous fluid sticks to walls.
    pub min_wall_pressure: f32,
    /// The run stops if there are more water particles than this.
    pub budget: u32,
    /// The id of the first particle that an inlet releases.
    pub first_released_id: u32,
    /// The particles in one layer of all the inlets together.
    pub inlet_sites: u32,
    pub outlet_count: u32,
    pub body_count: u32,
    /// The index of the first body that is a moving obstacle.
    pub first_moving: u32,
    /// The index of the first body that is an inlet.
    pub first_inlet: u32,
    /// One if the fixed obstacles are several bodies, and otherwise zero.
    pub has_owners: u32,
    /// The fraction of the water's own step that the lightest body allows.
    pub step_fraction: f32,
    /// The greatest height that water or a body starts from, in metres.
    pub fall_height: f32,
    /// The greatest speed that the layout gives water or a body.
    pub given_speed: f32,
    /// A particle's volume times the kernel is this times the kernel's shape.
    pub weight_scale: f32,
}

/// The coefficients of a pair's dissipation that depend on what the pair is.
#[derive(Clone, Copy)]
pub struct Dissipation {
    /// The factor of the Riemann solver's limiter.
    pub limiter: f32,
    /// The pair counts as closing only where `v.r` is under minus this.
    pub slack: f32,
    /// The physical viscosity, scaled as [`Constants::viscosity`] is.
    pub viscosity: f32,
}

impl Constants {
    /// The constants that follow from the lattice alone, for water that is so deep. Those of the tank's contents and of
    /// its parameters are zero.
    pub fn of_lattice(lattice: &Lattice, water_depth: f32) -> Self {
        let spacing = lattice.spacing as f32;
        let h = lattice.smoothing * spacing;
        let weight_scale = weight_scale(lattice.smoothing);
        Self {
            grid: lattice.neighbour_grid(),
            tank_size: lattice.tank_size(),
            smoothing_length: h,
            inverse_support: 0.5 / h,
            softening: SOFTENING * h * h,
            gradient_scale: -5.0 * weight_scale / (h * h),
            weight_scale,
            wall_margin: WALL_MARGIN * spacing,
            front_layer_height: FRONT_LAYER_SPACINGS * spacing,
            front_rank: lattice.tank_sites.z as u32,
            water_depth,
            fall_height: water_depth,
            spacing,
            step_fraction: 1.0,
            ..Self::zeroed()
        }
    }

    /// Sets the constants that follow from the `bodies`.
    pub fn with_bodies(self, bodies: &Bodies) -> Self {
        let free_bodies = || bodies.list.iter().filter(|body| body.is_free());
        // The water on its surface is a spring to a body, and one that is light for its surface rings too fast.
        let step_fraction = |body: &Body| (body.spec.mass / (MIN_MASS_PER_SURFACE_SITE * body.surface_sites)).sqrt();
        let base_height = |body: &Body| {
            body.contact_points.iter().map(|&offset| body.start.point(offset).y).fold(f32::INFINITY, f32::min)
        };
        Self {
            field_grid: bodies.fixed_field.grid,
            boundary_count: bodies.boundary.len() as u32,
            body_count: bodies.list.len() as u32,
            first_moving: bodies.first_moving as u32,
            first_inlet: bodies.first_inlet as u32,
            has_owners: (!bodies.owners.is_empty()).into(),
            step_fraction: free_bodies().map(step_fraction).fold(1.0, f32::min),
            fall_height: free_bodies().map(base_height).fold(self.fall_height, f32::max),
            given_speed: bodies.list.iter().map(Body::max_given_speed).fold(self.given_speed, f32::max),
            ..self
        }
    }

    /// Sets the constants that follow from the `probes`. They assume Earth's gravity, so no live parameter changes them.
    pub fn with_probes(self, probes: &[Probe]) -> Self {
        let mut steps_per_sample = MAX_STEPS_PER_SAMPLE;
        if probes.iter().any(|probe| probe.kind == ProbeKind::Pressure) {
            let sound_speed = SOUND_SPEED_FACTOR * (2.0 * EARTH_GRAVITY as f32 * self.water_depth).sqrt();
            let step_seconds = CFL_NUMBER * self.smoothing_length / sound_speed;
            steps_per_sample = (PRESSURE_SAMPLE_SECONDS / step_seconds).clamp(1.0, MAX_STEPS_PER_SAMPLE);
        }
        Self { probe_count: probes.len() as u32, steps_per_sample: steps_per_sample as u32, ..self }
    }

    /// The most energy per kilogram that the tank's contents start with or are given, under this `gravity`.
    pub fn specific_energy(&self, gravity: f32) -> f32 {
        gravity * self.fall_height + self.given_speed * self.given_speed / 2.0
    }

    /// Sets the constants that follow from the parameters: gravity, viscosity and the tank's motion.
    pub fn with_params(&self, params: &Params) -> Self {
        let gravity = params.get(GRAVITY);
        let alpha = params.get(VISCOSITY);
        let kinematic_viscosity = params.get(KINEMATIC_VISCOSITY);
        let motion = TankMotion::new(params);
        let h = self.smoothing_length;

        // Sound is never slower than on Earth, since the water keeps its speed when gravity is turned down.
        let of_contents = self.specific_energy(gravity.max(EARTH_GRAVITY as f32));
        let specific_energy = of_contents.max(motion.max_specific_energy(gravity, self.tank_size));
        let sound_speed = SOUND_SPEED_FACTOR * (2.0 * specific_energy).sqrt();

        let suction = MAX_SUCTION * gravity.max(MIN_GRAVITY_FRACTION * EARTH_GRAVITY as f32) * self.water_depth;
        let is_no_slip = params.get(WALLS) == WallFriction::NoSlip;
        // A viscous fluid holds on to a wall with the stress at which viscosity balances gravity. Without that, a sheared
        // layer lifts off and slides.
        let adhesion = libm::cbrtf(EARTH_GRAVITY as f32 * kinematic_viscosity).powi(2);
        Self {
            motion,
            gravity: gravity * Vec3::NEG_Y,
            sound_speed,
            artificial_viscosity: (alpha * sound_speed * h - ARTIFICIAL_OVER_KINEMATIC * kinematic_viscosity).max(0.0),
            density_diffusion: 2.0 * DELTA * h * sound_speed,
            min_compression: -suction / (sound_speed * sound_speed),
            rest_density: params.get(FLUID_DENSITY),
            viscosity: self.morris_factor() * kinematic_viscosity,
            is_no_slip: is_no_slip.into(),
            min_wall_pressure: if is_no_slip { -adhesion } else { 0.0 },
            max_step: (VISCOUS_STEP_FACTOR * (self.step_fraction * h).powi(2) / kinematic_viscosity).min(f32::MAX),
            ..*self
        }
    }

    /// The 2 of Morris's viscosity, over what its sum on the lattice gives for a Laplacian of 1.
    fn morris_factor(&self) -> f32 {
        let term = |site: UVec3| {
            let offset = (site.as_vec3() - 3.0) * self.spacing;
            let nearness = (1.0 - offset.length() * self.inverse_support).max(0.0);
            let softened = offset.length_squared() / (offset.length_squared() + self.softening);
            -self.gradient_scale * nearness.powi(3) * softened * offset.x * offset.x
        };
        2.0 / sites_in_box(UVec3::ZERO, UVec3::splat(7)).map(term).sum::<f32>()
    }

    /// The kinematic viscosity that the fluid behaves as if it had, in m²/s: its own, or the artificial one if that is more.
    pub fn effective_viscosity(&self) -> f32 {
        self.viscosity / self.morris_factor() + self.artificial_viscosity / ARTIFICIAL_OVER_KINEMATIC
    }

    /// The length of the next step in ticks, from the CFL, force and viscous conditions on the `maxima` of the step before.
    pub fn time_step_ticks(&self, maxima: StepMaxima) -> u32 {
        let cfl_limit = self.step_fraction * CFL_NUMBER * self.smoothing_length / (self.sound_speed + maxima.speed);
        let force_limit = FORCE_STEP_FACTOR * (self.smoothing_length / maxima.acceleration).sqrt();
        ((cfl_limit.min(force_limit).min(self.max_step) * TICKS_PER_SECOND as f32) as u32).max(1)
    }

    /// The length in seconds of a step of water at rest.
    pub fn longest_step(&self) -> f32 {
        (self.step_fraction * CFL_NUMBER * self.smoothing_length / self.sound_speed).min(self.max_step)
    }

    /// A length in seconds that no step exceeds, whatever the live parameters.
    pub fn step_bound(&self) -> f32 {
        let min_sound_speed = SOUND_SPEED_FACTOR * (2.0 * self.specific_energy(EARTH_GRAVITY as f32)).sqrt();
        CFL_NUMBER * self.smoothing_length / min_sound_speed
    }

    /// The tank's own walls, without a piston.
    pub fn walls(&self) -> Walls {
        Walls { low: Vec3::ZERO, high: self.tank_size, piston_velocity: 0.0 }
    }

    /// The walls with the piston where it is at `clock`.
    pub fn walls_at(&self, clock: &Clock) -> Walls {
        self.walls().with_piston(self.waves.piston(clock.piston.phase, clock.seconds()))
    }

    /// The body forces at a `phase` of the tank's motion.
    pub fn body_forces(&self, phase: u32) -> BodyForces {
        self.motion.body_forces(phase, self.gravity, self.sound_speed)
    }

    /// Whether the water has blown up. A speed of NaN counts.
    pub fn has_blown_up(&self, maxima: StepMaxima) -> bool {
        maxima.speed.is_nan() || maxima.speed >= MAX_MACH_NUMBER * self.sound_speed
    }

    /// How a pair with a wall's image, or with a boundary particle, dissipates.
    #[inline(always)]
    pub fn dissipation_at_wall(&self, is_boundary_particle: bool) -> Dissipation {
        if self.is_no_slip != 0 {
            // The limiter would take the wall's shear for an impact.
            Dissipation { limiter: 0.0, slack: 0.0, viscosity: self.viscosity }
        } else if is_boundary_particle {
            let slack = SLIDING_MACH_NUMBER * self.sound_speed * self.smoothing_length;
            Dissipation { limiter: RIEMANN_LIMITER, slack, viscosity: 0.0 }
        } else {
            Dissipation { limiter: RIEMANN_LIMITER, slack: 0.0, viscosity: self.viscosity }
        }
    }

    pub fn max_tool_speed(&self) -> f32 {
        MAX_TOOL_MACH_NUMBER * self.sound_speed
    }

    pub fn outlets(&self) -> &[OutletBox] {
        &self.outlets[..self.outlet_count as usize]
    }

    pub fn inlets(&self) -> &[InletBuffer] {
        &self.inlets[..(self.body_count - self.first_inlet) as usize]
    }

    /// Raises a compression to the limit of suction. Unlike `f32::max`, it keeps NaN, so that NaN is noticed.
    #[inline(always)]
    pub fn limit_suction(&self, compression: f32) -> f32 {
        if compression < self.min_compression { self.min_compression } else { compression }
    }

    /// `rho0 c²` in pascals. The equation of state is `pressure = bulk modulus × compression`.
    pub fn bulk_modulus(&self) -> f32 {
        self.rest_density * self.sound_speed * self.sound_speed
    }

    /// The kernel's support, `2h`: particles further apart do not interact.
    pub fn support_radius(&self) -> f32 {
        self.inverse_support.recip()
    }

    /// A particle's volume times the kernel at `offset` from it.
    #[inline(always)]
    pub fn kernel_weight(&self, offset: Vec3) -> f32 {
        let nearness = (1.0 - offset.length() * self.inverse_support).max(0.0);
        self.weight_scale * shape(nearness)
    }

    /// A particle's speed, pressure and density. `water/fields.wgsl` computes the same on the GPU.
    pub fn field_values(&self, velocity: Vec3, compression: f32) -> [f32; 3] {
        let pressure = self.bulk_modulus() * compression;
        let density = self.rest_density * (1.0 + compression);
        [velocity.length(), pressure, density]
    }
}
