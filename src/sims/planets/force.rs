//! The second SPH sum over neighbours: pressure, artificial viscosity and conduction. Gravity and radiation are then
//! added, and the step ends with its second kick. `planets/force.wgsl` does the same on the GPU.

use glam::{Vec3, Vec4};
use pulp::{Simd, WithSimd};

use super::constants::Constants;
use super::density::{EPSILON, ForceInputs, Predicted};
use super::lanes::{gather, gather_xyz, vector_in_lane};
use super::neighbours::NeighbourLists;
use super::particle::Particle;
use crate::numerics::simd::{Floats, Vectors};

/// In one step, a signal between two particles crosses at most this fraction of the support radius. Sound then crosses
/// the same fraction of the smoothing length.
pub const COURANT: f32 = 0.2;
/// A step lasts at most this fraction of `sqrt(support_radius / acceleration)`.
pub const FORCE_LIMIT: f32 = 0.15;
/// A step lasts at most this fraction of the time in which conduction would level a particle with its neighbours.
pub const CONDUCTION_LIMIT: f32 = 0.4;
/// In the longest step, radiation closes at most this fraction of the gap to the sky's temperature.
pub const RADIATION_LIMIT: f32 = 0.1;
/// The divergence of position is 3 inside a body. A particle starts to radiate where it falls below this.
pub const COVERED_DIVERGENCE: f32 = 2.55;
/// A particle radiates fully where the divergence of position is below this.
pub const EXPOSED_DIVERGENCE: f32 = 2.25;

/// One particle's sums over its neighbours.
struct ForceSums {
    acceleration: Vec3,
    /// The rate of heating by pressure and viscosity.
    work: f32,
    /// The sum of each pair's conductance times its difference in temperature.
    heat_outflow: f32,
    conductance: f32,
    position_divergence: f32,
    max_signal_speed: f32,
}

impl ForceSums {
    /// Returns the particle with its new rates. `unit_gravity` is the acceleration, and in `w` the potential, that the
    /// particles would cause if each had unit mass.
    #[inline(always)]
    fn finish(&self, constants: &Constants, own: &ForceInputs, unit_gravity: Vec4, particle: &Particle) -> Particle {
        let gravity = constants.gravity * constants.particle_mass * unit_gravity;
        let self_potential_depth = constants.gravity * constants.particle_mass / constants.softening;
        let acceleration = constants.mobility * (self.acceleration + gravity.truncate());

        let heat_capacity = constants.material(particle).heat_capacity;
        let exposure = (COVERED_DIVERGENCE - self.position_divergence) / (COVERED_DIVERGENCE - EXPOSED_DIVERGENCE);
        let exposure = exposure.clamp(0.0, 1.0);
        let radiated = radiative_cooling(constants, own, exposure, heat_capacity);
        let conduction = constants.conduction_scale / own.density;

        let by_signal = self.max_signal_speed * own.inverse_support / COURANT;
        let by_force = (acceleration.length() * own.inverse_support).sqrt() / FORCE_LIMIT;
        let by_conduction = conduction * self.conductance / (CONDUCTION_LIMIT * heat_capacity);
        Particle {
            acceleration,
            energy_rate: self.work - conduction * self.heat_outflow - radiated,
            potential: gravity.w + self_potential_depth,
            inverse_dt: by_signal.max(by_force).max(by_conduction),
            exposure,
            ..*particle
        }
    }
}

/// The rate at which a particle loses energy to the sky. `T⁴ - T_sky⁴` is factored, so that the coefficient of
/// `T - T_sky` can be limited.
#[inline(always)]
fn radiative_cooling(constants: &Constants, own: &ForceInputs, exposure: f32, heat_capacity: f32) -> f32 {
    let temperature = own.temperature;
    let sky = constants.sky_temperature;
    let emission = constants.radiation_scale * exposure * (temperature + sky) * (temperature.powi(2) + sky.powi(2));
    let max_coefficient = RADIATION_LIMIT * heat_capacity / constants.max_dt;
    (emission / own.inverse_support.powi(2)).min(max_coefficient) * (temperature - sky)
}

/// Gives one chunk of the sorted particles their rates, and the second kick of the step.
pub struct ForcePass<'a> {
    pub predicted: Predicted<'a>,
    pub force_inputs: &'a [ForceInputs],
    /// At each particle: the acceleration, and in `w` the potential, for particles of unit mass.
    pub gravity_fields: &'a [Vec4],
    pub dt: f32,
    /// The index of the chunk's first particle. The fields below hold the chunk alone.
    pub first: usize,
    pub neighbours: &'a NeighbourLists,
    pub particles: &'a mut [Particle],
}

impl WithSimd for ForcePass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { predicted, force_inputs, gravity_fields, dt, first, .. } = self;
        let Predicted { constants, positions, velocities } = predicted;
        for (list, particles) in self.particles.chunks_mut(S::F32_LANES).enumerate() {
            let start = first + list * S::F32_LANES;
            let lanes = start..start + particles.len();
            let position = gather_xyz(simd, &positions[lanes.clone()]);
            let velocity = gather_xyz(simd, &velocities[lanes.clone()]);
            let own = &force_inputs[lanes];
            let minus_inverse_support = gather(simd, own, |own| -own.inverse_support);
            let gradient_scale = gather(simd, own, |own| own.gradient_scale);
            let pressure_term = gather(simd, own, |own| own.pressure_term);
            let density = gather(simd, own, |own| own.density);
            let sound_speed = gather(simd, own, |own| own.sound_speed);
            let balsara = gather(simd, own, |own| own.balsara);
            let temperature = gather(simd, own, |own| own.temperature);
            let resistivity = gather(simd, own, |own| own.resistivity);
            let one = Floats::splat(simd, 1.0);

            let mut acceleration = Vectors::zero(simd);
            let [mut work, mut heat_outflow, mut conductance, mut position_divergence, mut max_signal_speed] =
                [Floats::splat(simd, 0.0); 5];
            for &index in self.neighbours.get(list) {
                let other = &force_inputs[index as usize];
                let offset = position - positions[index as usize].truncate();
                let distance_squared = offset.dot(offset);
                let inverse_distance = (distance_squared + EPSILON).inverse_sqrt();
                let distance = distance_squared * inverse_distance;
                let own_one_minus_q = distance.mul_add(minus_inverse_support, one).at_least(0.0);
                let other_one_minus_q = distance.affine(-other.inverse_support, 1.0).at_least(0.0);
                let own_gradient = own_one_minus_q * own_one_minus_q * own_one_minus_q * gradient_scale;
                let other_gradient = other_one_minus_q * other_one_minus_q * other_one_minus_q * other.gradient_scale;
                let gradient_sum = own_gradient + other_gradient;

                // Monaghan's signal-speed viscosity (1997), times the mean gradient and the mean of Balsara's switch.
                let velocity_dot_offset = (velocity - velocities[index as usize].truncate()).dot(offset);
                let approach = (velocity_dot_offset * inverse_distance).at_most(0.0);
                let signal_speed = sound_speed + approach.affine(-4.0, other.sound_speed);
                let viscous = signal_speed
                    * approach
                    * (balsara + other.balsara)
                    * gradient_sum
                    * (-0.25 * constants.viscosity_alpha)
                    / (density + other.density);

                let own_term = pressure_term.mul_add(own_gradient, viscous * 0.5);
                let pair_term = own_term + other_gradient * other.pressure_term + viscous * 0.5;
                acceleration = offset.mul_add(pair_term, acceleration);
                work = work - own_term * velocity_dot_offset;
                max_signal_speed = max_signal_speed.max(signal_speed.where_positive(gradient_sum));

                let specific_volume = other.density.recip();
                position_divergence = (own_gradient * distance_squared)
                    .mul_add(Floats::splat(simd, specific_volume), position_divergence);
                if constants.conduction_scale > 0.0 {
                    // Cleary and Monaghan (1999).
                    let pair_conductance = gradient_sum * (2.0 * specific_volume) / (resistivity + other.resistivity);
                    heat_outflow = pair_conductance.mul_add(temperature - other.temperature, heat_outflow);
                    conductance = conductance + pair_conductance;
                }
            }

            let acceleration = acceleration.to_arrays();
            let work = work.to_array();
            let heat_outflow = heat_outflow.to_array();
            let conductance = conductance.to_array();
            let position_divergence = position_divergence.to_array();
            let max_signal_speed = max_signal_speed.to_array();
            for (lane, particle) in particles.iter_mut().enumerate() {
                let sums = ForceSums {
                    acceleration: vector_in_lane(lane, &acceleration),
                    work: work[lane],
                    heat_outflow: heat_outflow[lane],
                    conductance: conductance[lane],
                    position_divergence: position_divergence[lane],
                    max_signal_speed: max_signal_speed[lane],
                };
                *particle = sums.finish(constants, &own[lane], gravity_fields[start + lane], particle).kicked(0.5 * dt);
            }
        }
    }
}
