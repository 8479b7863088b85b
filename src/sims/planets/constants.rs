//! The coefficients of a step, computed once for all backends.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::clock::Clock;
use super::material::{ColdCurve, LAYER_COUNT, Material, ThermalState};
use super::params::{
    CONDUCTION, CONDUCTION_SPEEDUP, FOLLOW, RADIATION, RADIATION_SPEEDUP, SELF_GRAVITY, SKY_TEMPERATURE, VISCOSITY,
};
use super::particle::Particle;
use super::tree;
use super::units::Units;
use crate::model::{Param, Params};
use crate::numerics::wendland::SMOOTHING;

/// The kernel's support radius, in particle spacings.
pub const SUPPORT_IN_SPACINGS: f32 = 2.0 * SMOOTHING;
/// A support radius stops growing at this multiple of the typical one, so that isolated particles stay cheap.
const MAX_SUPPORT_RATIO: f32 = 8.0;
/// Plummer's softening length, in typical spacings. It is the same for all pairs, so that energy is conserved.
const SOFTENING_IN_SPACINGS: f32 = 0.5;
/// No step is longer than sound of unit speed takes to cross this many typical spacings.
const MAX_DT_IN_SPACINGS: f32 = 0.5;
/// In W / (m² K⁴).
const STEFAN_BOLTZMANN: f64 = 5.670_374e-8;

/// The fields of a particle: density, temperature, pressure, speed, material and phase.
pub const FIELD_COUNT: usize = 6;

/// The uniform that every shader reads, and the CPU too. It is in the solver's units, with temperatures in kelvin.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Constants {
    pub materials: [Material; LAYER_COUNT],
    pub cold_curves: [ColdCurve; LAYER_COUNT],
    /// Converts density, temperature, pressure and speed to the units that they are shown in.
    pub field_units: Vec4,
    /// A particle is hidden if it lies beyond this corner on every axis.
    pub cut_corner: Vec3,
    /// 1 if the view moves with the main body, or 0.
    pub follows_body: f32,
    /// The number of particles now.
    pub count: u32,
    /// The number of particles once every projectile has been thrown.
    pub capacity: u32,
    /// The index of the first leaf among the nodes of the GPU's tree.
    pub first_leaf: u32,
    pub particle_mass: f32,
    /// The support radius at the scene's typical density.
    pub typical_support: f32,
    pub max_support: f32,
    /// Plummer's softening length.
    pub softening: f32,
    pub max_dt: f32,
    /// The gravitational constant: 1, or 0 with gravity switched off.
    pub gravity: f32,
    /// The alpha of Monaghan's artificial viscosity.
    pub viscosity_alpha: f32,
    /// Converts a conductivity from SI units to the solver's, with the speed-up.
    pub conduction_scale: f32,
    /// An exposed particle's rate of cooling, over `support_radius² T⁴`.
    pub radiation_scale: f32,
    pub sky_temperature: f32,
    /// The heat brush warms nothing beyond this temperature.
    pub max_brush_temperature: f32,
    /// Multiplies every acceleration: 1, or 0 to hold the particles in place.
    pub mobility: f32,
    pub padding: f32,
}

impl Constants {
    /// Constants for particles that are mostly at about `typical_density`, with no conduction or radiation.
    pub fn new(layers: [(Material, ColdCurve); LAYER_COUNT], particle_mass: f32, typical_density: f32) -> Self {
        let spacing = libm::cbrtf(particle_mass / typical_density);
        Self {
            materials: layers.map(|(material, _)| material),
            cold_curves: layers.map(|(_, cold_curve)| cold_curve),
            field_units: Vec4::ONE,
            particle_mass,
            typical_support: SUPPORT_IN_SPACINGS * spacing,
            max_support: MAX_SUPPORT_RATIO * SUPPORT_IN_SPACINGS * spacing,
            softening: SOFTENING_IN_SPACINGS * spacing,
            max_dt: MAX_DT_IN_SPACINGS * spacing,
            gravity: 1.0,
            viscosity_alpha: 1.0,
            mobility: 1.0,
            ..Self::zeroed()
        }
    }

    pub fn with_capacity(self, count: usize, capacity: usize) -> Self {
        Self { count: count as u32, capacity: capacity as u32, first_leaf: tree::first_leaf(capacity) as u32, ..self }
    }

    /// Applies the parameters that can change during a run. A gas, which has no units, neither conducts nor radiates.
    pub fn with_params(self, params: &Params, units: Units) -> Self {
        // Converts a power in watts to the solver's units, times the speed-up. It is zero for a process that is off.
        let power_scale = |switch: Param<bool>, speedup: Param<f64>| {
            let is_on = params.get(switch) && units != Units::NONE;
            f64::from(is_on) * libm::exp10(params.get(speedup)) * units.time / (units.mass * units.specific_energy())
        };
        let area_per_mass = (units.length / f64::from(SUPPORT_IN_SPACINGS)).powi(2) / f64::from(self.particle_mass);
        Self {
            gravity: params.get(SELF_GRAVITY).into(),
            viscosity_alpha: params.get(VISCOSITY),
            conduction_scale: (power_scale(CONDUCTION, CONDUCTION_SPEEDUP) * units.length) as f32,
            radiation_scale: (power_scale(RADIATION, RADIATION_SPEEDUP) * STEFAN_BOLTZMANN * area_per_mass) as f32,
            sky_temperature: params.get(SKY_TEMPERATURE),
            follows_body: params.get(FOLLOW).into(),
            cut_corner: params.cut_corner(),
            ..self
        }
    }

    pub fn material(&self, particle: &Particle) -> &Material {
        &self.materials[particle.layer as usize]
    }

    /// The temperature and the phase that `particle` would have with the internal energy `energy`.
    pub fn thermal_state(&self, particle: &Particle, energy: f32) -> ThermalState {
        self.material(particle).thermal_state(&self.cold_curves[particle.layer as usize], particle.density, energy)
    }

    /// Where a particle is drawn, and in `w` its relative size.
    /// `planets/fields.wgsl` does the same on the GPU.
    pub fn drawn_point(&self, particle: &Particle, clock: &Clock) -> Vec4 {
        let size = particle.support_radius / self.typical_support;
        (particle.position - self.follows_body * clock.body_centre).extend(size)
    }

    /// The corner of the cut-away in the coordinates that are drawn, when the main body is at `body_centre`.
    pub fn drawn_cut_corner(&self, body_centre: Vec3) -> Vec3 {
        self.cut_corner + (1.0 - self.follows_body) * body_centre
    }

    /// A particle's value in each field, in the units that are shown. `planets/fields.wgsl` does the same on the GPU.
    pub fn field_values(&self, particle: &Particle, clock: &Clock) -> [f32; FIELD_COUNT] {
        let ThermalState { temperature, phase } = self.thermal_state(particle, particle.energy);
        let pressure = self.material(particle).pressure(particle.density, particle.energy);
        let speed = particle.velocity.distance(self.follows_body * clock.body_velocity);
        let shown = Vec4::new(particle.density, temperature, pressure, speed) * self.field_units;
        [shown.x, shown.y, shown.z, shown.w, particle.layer as f32, phase as f32]
    }
}
