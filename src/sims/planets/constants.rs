//! The coefficients of a step, computed once for all backends.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::material::{ColdCurve, LAYERS, Material, Warmth};
use super::params::{
    CONDUCTION, CONDUCTION_SPEEDUP, FOLLOW, RADIATION, RADIATION_SPEEDUP, SELF_GRAVITY, SKY, VISCOSITY,
};
use super::state::{Clock, Particle};
use super::tree;
use super::units::Units;
use crate::model::Params;
use crate::numerics::wendland::SMOOTHING;

/// The kernel's reach in particle spacings.
pub const REACH: f32 = 2.0 * SMOOTHING;
/// The reach stops growing at this many times the usual one, so that stray particles stay cheap.
const REACH_CEILING: f32 = 8.0;
/// Plummer's softening length in usual spacings. It is the same for all pairs, so that energy is conserved.
const SOFTENING: f32 = 0.5;
/// No step is longer than sound of unit speed takes over so many usual spacings.
const LONGEST_STEP: f32 = 0.5;
/// In W / (m² K⁴).
const STEFAN_BOLTZMANN: f64 = 5.670_374e-8;

/// Density, temperature, pressure, speed, material and phase.
pub const FIELDS: usize = 6;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Constants {
    pub materials: [Material; LAYERS],
    pub cold: [ColdCurve; LAYERS],
    /// From the solver's units to those of the first four fields.
    pub field_units: Vec4,
    /// A particle is hidden if it lies beyond this corner on every axis.
    pub cut_corner: Vec3,
    /// 1 if the frame moves with the main body, or 0.
    pub follows: f32,
    pub count: u32,
    /// The count once every impactor has been thrown.
    pub capacity: u32,
    pub first_leaf: u32,
    /// Of every particle.
    pub mass: f32,
    pub usual_reach: f32,
    pub largest_reach: f32,
    pub softening: f32,
    pub longest_step: f32,
    /// The gravitational constant: 1 or 0.
    pub gravity: f32,
    pub viscosity: f32,
    /// Turns a conductivity in SI units into the solver's, sped up.
    pub conduction: f32,
    /// The cooling rate over `reach² T⁴`.
    pub radiation: f32,
    pub sky_temperature: f32,
    /// The heat brush stops at this temperature.
    pub hottest: f32,
    /// 0 holds the particles in place.
    pub mobility: f32,
    pub padding: f32,
}

impl Constants {
    /// For particles of `mass`, most of which are at about `usual_density`. Nothing conducts or radiates.
    pub fn new(layers: [(Material, ColdCurve); LAYERS], mass: f32, usual_density: f32) -> Self {
        let spacing = libm::cbrtf(mass / usual_density);
        Self {
            materials: layers.map(|layer| layer.0),
            cold: layers.map(|layer| layer.1),
            field_units: Vec4::ONE,
            mass,
            usual_reach: REACH * spacing,
            largest_reach: REACH_CEILING * REACH * spacing,
            softening: SOFTENING * spacing,
            longest_step: LONGEST_STEP * spacing,
            gravity: 1.0,
            viscosity: 1.0,
            mobility: 1.0,
            ..Self::zeroed()
        }
    }

    pub fn with_capacity(self, count: usize, capacity: usize) -> Self {
        Self { count: count as u32, capacity: capacity as u32, first_leaf: tree::first_leaf(capacity) as u32, ..self }
    }

    /// With the live parameters. A gas neither conducts nor radiates.
    pub fn with(self, params: &Params, units: Units) -> Self {
        let sped_up = |switch, power| {
            let is_on = params.is_on(switch) && units != Units::NONE;
            f64::from(is_on) * libm::exp10(params.number(power)) * units.time / (units.mass * units.specific_energy())
        };
        let area_per_mass = (units.length / f64::from(REACH)).powi(2) / f64::from(self.mass);
        Self {
            gravity: params.is_on(&SELF_GRAVITY).into(),
            viscosity: params.number(&VISCOSITY) as f32,
            conduction: (sped_up(&CONDUCTION, &CONDUCTION_SPEEDUP) * units.length) as f32,
            radiation: (sped_up(&RADIATION, &RADIATION_SPEEDUP) * STEFAN_BOLTZMANN * area_per_mass) as f32,
            sky_temperature: params.number(&SKY) as f32,
            follows: params.is_on(&FOLLOW).into(),
            cut_corner: params.cut_corner(),
            ..self
        }
    }

    pub fn material(&self, particle: &Particle) -> &Material {
        &self.materials[particle.layer as usize]
    }

    pub fn warmth(&self, particle: &Particle, energy: f32) -> Warmth {
        self.material(particle).warmth(&self.cold[particle.layer as usize], particle.density, energy)
    }

    /// Its position in the frame, and its drawn size. `planets/fields.wgsl` is the twin of this and the next.
    pub fn drawn(&self, particle: &Particle, clock: &Clock) -> Vec4 {
        let is_hidden = (particle.position - clock.centre).cmpgt(self.cut_corner).all();
        let size = if is_hidden { 0.0 } else { particle.reach / self.usual_reach };
        (particle.position - self.follows * clock.centre).extend(size)
    }

    pub fn fields(&self, particle: &Particle, clock: &Clock) -> [f32; FIELDS] {
        let Warmth { temperature, phase, .. } = self.warmth(particle, particle.energy);
        let pressure = self.material(particle).pressure(particle.density, particle.energy);
        let speed = particle.velocity.distance(self.follows * clock.velocity);
        let shown = Vec4::new(particle.density, temperature, pressure, speed) * self.field_units;
        [shown.x, shown.y, shown.z, shown.w, particle.layer as f32, phase as f32]
    }
}
