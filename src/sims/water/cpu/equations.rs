//! The momentum and continuity equations of delta-SPH, summed over the neighbours of one cluster at a time.
//! `water/force.wgsl` and `water/density.wgsl` compute the same sums on the GPU.
//!
//! With `r = x_i - x_j`, `v = v_i - v_j`, compression `e`, and `F r` the kernel's gradient times a particle's volume:
//!
//! ```text
//! s       = min(v.r, 0)
//! a_i     = g - sum F r [ c² (e_i + e_j) / ((1 + e_i)(1 + e_j)) + (3 s - alpha c h) s / (r² + 0.01 h²) ]
//! de_i/dt = sum F [ v.r - 2 delta h c (e_j - e_i + g.r / c²) r² / (r² + 0.01 h²) ]
//! ```
//!
//! The terms of `a_i` are the pressure gradient, a Riemann solver's dissipation (`3 s`) and Monaghan's artificial
//! viscosity (`alpha`). Those of `de_i/dt` are the velocity's divergence and the density diffusion (`delta`).
//!
//! A boundary, whether a mirror image or a boundary particle, continues the hydrostatic compression of the water.
//! It pushes but never pulls, and does not diffuse.

use glam::Vec3;
use pulp::Simd;

use super::clusters::{Cluster, Mirror, NeighbourLists};
use crate::numerics::cell_sort::CellSort;
use crate::numerics::simd::{Floats, MAX_LANES, Vectors};
use crate::sims::water::constants::{Constants, RIEMANN_LIMITER};
use crate::sims::water::particle::Neighbour;

/// `1 / (1 + e)`, which [`accelerations`] expects in [`Neighbour::precomputed`].
#[inline(always)]
pub fn relative_volume(compression: f32) -> f32 {
    1.0 / (1.0 + compression)
}

/// The compression beyond that of water at rest, which [`compression_rates`] expects in [`Neighbour::precomputed`].
#[inline(always)]
pub fn excess_compression(hydrostatic_gradient: Vec3, particle: &Neighbour) -> f32 {
    particle.compression - hydrostatic_gradient.dot(particle.position)
}

/// The compression of a boundary particle at `position`: a kernel-weighted mean of what the water round it implies
/// there by hydrostatics, or zero if it is dry. `water/boundary.wgsl` computes the same on the GPU.
pub fn extrapolated_compression(
    constants: &Constants,
    hydrostatic_gradient: Vec3,
    sort: &CellSort,
    water: &[Neighbour],
    position: Vec3,
) -> f32 {
    let mut total_weight = 0.0;
    let mut weighted_compression = 0.0;
    sort.grid().runs_near(position, position, |cells| {
        for other in &water[sort.points_in(cells)] {
            let offset = position - other.position;
            let weight = constants.kernel_weight(offset);
            total_weight += weight;
            weighted_compression += weight * (other.compression + hydrostatic_gradient.dot(offset));
        }
    });
    if total_weight > 0.0 { weighted_compression / total_weight } else { 0.0 }
}

/// The momentum equation without its body forces: the acceleration of each particle of `cluster`, axis by axis.
#[inline(always)]
pub fn accelerations<S: Simd>(
    simd: S,
    constants: &Constants,
    hydrostatic_gradient: Vec3,
    sorted: &[Neighbour],
    lists: &NeighbourLists,
    cluster: &Cluster,
) -> [[f32; MAX_LANES]; 3] {
    let own = ClusterLanes::load(simd, &sorted[cluster.particles.clone()]);
    // `c² / (1 + e_i)`, the factor of the pressure term that all of a particle's pairs have in common.
    let own_factor = own.precomputed * constants.sound_speed.powi(2);
    let mut total = Vectors::zero(simd);
    for (mirror, list) in lists.lists_of(cluster) {
        let mut sum = Vectors::zero(simd);
        if let Some(mirror) = mirror {
            let image = own.mirrored(mirror);
            // A neighbour's image is more compressed than the neighbour by `slope.position + shift`.
            let slope = hydrostatic_gradient * (mirror.sign - 1.0);
            let shift = hydrostatic_gradient.dot(mirror.offset);
            for &index in list {
                let other = &sorted[index as usize];
                let compression = other.compression + (slope.dot(other.position) + shift);
                let pressure =
                    ((own.compression + compression) * relative_volume(compression) * own_factor).at_least(0.0);
                sum = image.pair_with(constants, other).add_force(constants, pressure, sum);
            }
            sum = sum.affine(mirror.sign, Vec3::ZERO);
        } else {
            for &index in list {
                let other = &sorted[index as usize];
                let pressure = (own.compression + other.compression) * other.precomputed * own_factor;
                sum = own.pair_with(constants, other).add_force(constants, pressure, sum);
            }
        }
        total = total + sum;
    }
    total.affine(Vec3::splat(-constants.gradient_scale), Vec3::ZERO).to_arrays()
}

/// The continuity equation: `de/dt` of each particle of `cluster`.
#[inline(always)]
pub fn compression_rates<S: Simd>(
    simd: S,
    constants: &Constants,
    kicked: &[Neighbour],
    lists: &NeighbourLists,
    cluster: &Cluster,
) -> [f32; MAX_LANES] {
    let own = ClusterLanes::load(simd, &kicked[cluster.particles.clone()]);
    let diffusion = Floats::splat(simd, constants.density_diffusion);
    let mut sum = Floats::splat(simd, 0.0);
    for (mirror, list) in lists.lists_of(cluster) {
        if let Some(mirror) = mirror {
            let image = own.mirrored(mirror);
            for &index in list {
                let pair = image.pair_with(constants, &kicked[index as usize]);
                sum = pair.gradient_shape.mul_add(pair.v_dot_r, sum);
            }
        } else {
            for &index in list {
                let other = &kicked[index as usize];
                let pair = own.pair_with(constants, other);
                let excess = (own.precomputed - other.precomputed) * pair.distance_squared
                    / (pair.distance_squared + constants.softening);
                sum = pair.gradient_shape.mul_add(excess.mul_add(diffusion, pair.v_dot_r), sum);
            }
        }
    }
    (sum * constants.gradient_scale).to_array()
}

/// A cluster's particles, one in each SIMD lane.
#[derive(Clone, Copy)]
struct ClusterLanes<S: Simd> {
    position: Vectors<S>,
    velocity: Vectors<S>,
    compression: Floats<S>,
    precomputed: Floats<S>,
}

impl<S: Simd> ClusterLanes<S> {
    /// Loads one particle into each lane. Spare lanes hold zeros, and their results are ignored.
    #[inline(always)]
    fn load(simd: S, particles: &[Neighbour]) -> Self {
        let mut position = [[0.0; MAX_LANES]; 3];
        let mut velocity = [[0.0; MAX_LANES]; 3];
        let mut compression = [0.0; MAX_LANES];
        let mut precomputed = [0.0; MAX_LANES];
        for (lane, particle) in particles.iter().enumerate() {
            for axis in 0..3 {
                position[axis][lane] = particle.position[axis];
                velocity[axis][lane] = particle.velocity[axis];
            }
            compression[lane] = particle.compression;
            precomputed[lane] = particle.precomputed;
        }
        Self {
            position: Vectors::load(simd, &position),
            velocity: Vectors::load(simd, &velocity),
            compression: Floats::load(simd, &compression),
            precomputed: Floats::load(simd, &precomputed),
        }
    }

    #[inline(always)]
    fn mirrored(self, mirror: &Mirror) -> Self {
        let position = self.position.affine(mirror.sign, mirror.offset);
        Self { position, velocity: self.velocity.affine(mirror.sign, Vec3::ZERO), ..self }
    }

    #[inline(always)]
    fn pair_with(&self, constants: &Constants, other: &Neighbour) -> Pair<S> {
        let offset = self.position - other.position;
        let distance_squared = offset.dot(offset);
        let nearness = distance_squared.sqrt().affine(-constants.inverse_support, 1.0).at_least(0.0);
        let v_dot_r = (self.velocity - other.velocity).dot(offset);
        Pair { offset, distance_squared, v_dot_r, gradient_shape: nearness * nearness * nearness }
    }
}

/// What both equations need to know about each lane and one neighbour.
struct Pair<S: Simd> {
    /// `r = x_i - x_j`.
    offset: Vectors<S>,
    distance_squared: Floats<S>,
    /// `v.r`, which is negative while the two particles approach.
    v_dot_r: Floats<S>,
    /// `(1 - r / 2h)³`, the part of the kernel's gradient that varies. It is exactly zero out of reach.
    gradient_shape: Floats<S>,
}

impl<S: Simd> Pair<S> {
    /// Adds this pair's term of the momentum equation to `sum`, given the `pressure` part of that term.
    #[inline(always)]
    fn add_force(&self, constants: &Constants, pressure: Floats<S>, sum: Vectors<S>) -> Vectors<S> {
        let closing = self.v_dot_r.at_most(0.0);
        let approach_rate = closing / (self.distance_squared + constants.softening);
        let dissipation = closing.affine(RIEMANN_LIMITER, -constants.artificial_viscosity);
        self.offset.mul_add(self.gradient_shape * approach_rate.mul_add(dissipation, pressure), sum)
    }
}
