//! The first SPH sum over neighbours: the summation density, the next support radius, the grad-h term and Balsara's
//! switch. `planets/density.wgsl` does the same on the GPU.
//!
//! The kernel is Wendland's C2, written in `q = distance / support_radius`.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use pulp::{Simd, WithSimd};

use super::constants::{Constants, SUPPORT_IN_SPACINGS};
use super::lanes::{gather, gather_xyz, vector_in_lane};
use super::neighbours::NeighbourLists;
use super::particle::Particle;
use super::tree::Tree;
use crate::numerics::simd::{Floats, Vectors};
use crate::numerics::wendland::{STEEPNESS, WEIGHT_SCALE, shape};

/// The kernel is this times `shape / support_radius³`.
pub const KERNEL_SCALE: f32 = WEIGHT_SCALE * SUPPORT_IN_SPACINGS * SUPPORT_IN_SPACINGS * SUPPORT_IN_SPACINGS;
/// One step corrects a support radius by at most this fraction.
pub const MAX_SUPPORT_CORRECTION: f32 = 0.2;
/// The grad-h term Omega falls to zero for an isolated particle, so it is held above this.
pub const MIN_OMEGA: f32 = 0.2;
/// Balsara's switch ignores a divergence below this fraction of `sound_speed / support_radius`.
pub const BALSARA_FLOOR: f32 = 2e-4;
/// Keeps a divisor above zero, such as a particle's distance from itself.
pub const EPSILON: f32 = 1e-20;

/// What the density pass finds for one particle, and the force pass reads of it and of each neighbour.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct ForceInputs {
    /// One over the support radius.
    pub inverse_support: f32,
    /// The particle's mass times its kernel's gradient is `-gradient_scale (1 - q)³ offset`.
    pub gradient_scale: f32,
    /// `P / (Omega density²)`.
    pub pressure_term: f32,
    pub density: f32,
    pub sound_speed: f32,
    /// Balsara's switch: 1 in a shock, and 0 in pure shear.
    pub balsara: f32,
    pub temperature: f32,
    /// One over the thermal conductivity, in m K / W.
    pub resistivity: f32,
}

/// The sorted particles as predicted for the end of the step, which both SPH sums read.
#[derive(Clone, Copy)]
pub struct Predicted<'a> {
    pub constants: &'a Constants,
    /// Each has the support radius in `w`.
    pub positions: &'a [Vec4],
    /// Each has the internal energy in `w`.
    pub velocities: &'a [Vec4],
}

/// One particle's sums over its neighbours, before they are scaled.
struct DensitySums {
    /// The sum of the kernel's shape.
    shape: f32,
    /// The sum of `(1 - q)³ distance²`.
    moment: f32,
    /// The sum of `(1 - q)³ relative_velocity · offset`.
    divergence: f32,
    /// The sum of `(1 - q)³ relative_velocity × offset`.
    curl: Vec3,
}

impl DensitySums {
    /// Updates the particle's density, divergence and support radius. `energy` is its predicted internal energy.
    #[inline(always)]
    fn finish(&self, constants: &Constants, particle: &mut Particle, energy: f32) -> ForceInputs {
        let support_radius = particle.support_radius;
        let inverse_support = support_radius.recip();
        let scale = constants.particle_mass * KERNEL_SCALE * inverse_support.powi(3);
        let density = scale * self.shape;
        let gradient_scale = STEEPNESS * scale * inverse_support.powi(2);

        // One step of Newton's method brings the sum of shapes towards its target. The derivative is by the logarithm
        // of the support radius.
        let derivative = STEEPNESS * self.moment * inverse_support.powi(2);
        let correction = (WEIGHT_SCALE.recip() - self.shape) / derivative.max(EPSILON);
        let next_support = support_radius * (1.0 + correction.clamp(-MAX_SUPPORT_CORRECTION, MAX_SUPPORT_CORRECTION));
        let is_capped = next_support >= constants.max_support;
        let omega = if is_capped { 1.0 } else { (derivative / (3.0 * self.shape)).max(MIN_OMEGA) };

        let rate_scale = gradient_scale / (omega * density);
        let divergence = rate_scale * self.divergence;
        let curl = rate_scale * self.curl.length();
        particle.density = density;
        particle.divergence = divergence;
        particle.support_radius = next_support.min(constants.max_support);

        let material = constants.material(particle);
        let pressure = material.pressure(density, energy);
        let sound_speed = material.sound_speed(density, energy, pressure);
        let balsara_floor = BALSARA_FLOOR * sound_speed * inverse_support;
        ForceInputs {
            inverse_support,
            gradient_scale,
            pressure_term: pressure / (omega * density * density),
            density,
            sound_speed,
            balsara: divergence.abs() / (divergence.abs() + curl + balsara_floor + EPSILON),
            temperature: constants.thermal_state(particle, energy).temperature,
            resistivity: material.resistivity,
        }
    }
}

/// Lists the neighbours of one chunk of the sorted particles, and sums over them.
pub struct DensityPass<'a> {
    pub predicted: Predicted<'a>,
    pub tree: &'a Tree,
    /// The index of the chunk's first particle. The fields below hold the chunk alone.
    pub first: usize,
    pub neighbours: &'a mut NeighbourLists,
    pub particles: &'a mut [Particle],
    pub force_inputs: &'a mut [ForceInputs],
}

impl WithSimd for DensityPass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { predicted, tree, first, neighbours, .. } = self;
        let Predicted { constants, positions, velocities } = predicted;
        neighbours.clear();

        let vectors = self.particles.chunks_mut(S::F32_LANES).zip(self.force_inputs.chunks_mut(S::F32_LANES));
        for (list, (particles, force_inputs)) in vectors.enumerate() {
            let start = first + list * S::F32_LANES;
            let own_positions = &positions[start..][..particles.len()];
            let own_velocities = &velocities[start..][..particles.len()];
            neighbours.push(simd, tree, positions, own_positions);

            let position = gather_xyz(simd, own_positions);
            let velocity = gather_xyz(simd, own_velocities);
            let minus_inverse_support = gather(simd, own_positions, |position| -position.w.recip());
            let one = Floats::splat(simd, 1.0);

            let [mut shapes, mut moment, mut divergence] = [Floats::splat(simd, 0.0); 3];
            let mut curl = Vectors::zero(simd);
            for &other in neighbours.get(list) {
                let offset = position - positions[other as usize].truncate();
                let relative_velocity = velocity - velocities[other as usize].truncate();
                let distance_squared = offset.dot(offset);
                let one_minus_q = distance_squared.sqrt().mul_add(minus_inverse_support, one).at_least(0.0);
                let falloff = one_minus_q * one_minus_q * one_minus_q;
                shapes = shapes + shape(one_minus_q);
                moment = falloff.mul_add(distance_squared, moment);
                divergence = falloff.mul_add(relative_velocity.dot(offset), divergence);
                curl = relative_velocity.cross(offset).mul_add(falloff, curl);
            }

            let shapes = shapes.to_array();
            let moment = moment.to_array();
            let divergence = divergence.to_array();
            let curl = curl.to_arrays();
            for (lane, (particle, inputs)) in particles.iter_mut().zip(force_inputs).enumerate() {
                let sums = DensitySums {
                    shape: shapes[lane],
                    moment: moment[lane],
                    divergence: divergence[lane],
                    curl: vector_in_lane(lane, &curl),
                };
                *inputs = sums.finish(constants, particle, own_velocities[lane].w);
            }
        }
    }
}
