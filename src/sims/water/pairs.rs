//! The two sums over neighbours, for a cluster at a time. `water/force.wgsl` and `water/density.wgsl` are the twins.
//!
//! With `r = x_i - x_j`, `v = v_i - v_j`, compression `e`, and `F r` the kernel's gradient times a particle's volume:
//!
//! ```text
//! a_i     = g - sum F r [ c² (e_i + e_j) / ((1 + e_i)(1 + e_j)) + (3 s - alpha c h) s / (r² + 0.01 h²) ],  s = min(v.r, 0)
//! de_i/dt = sum F [ v.r - 2 delta h c (e_j - e_i + g.r / c²) r² / (r² + 0.01 h²) ]
//! ```
//!
//! A boundary, whether a mirror image or a fixed particle, continues the hydrostatic compression of the water.
//! It pushes but never pulls, and does not diffuse.

use glam::Vec3;
use pulp::Simd;

use super::clusters::{Cluster, Clusters, Mirror, Neighbour};
use super::constants::{Constants, LIMITER};
use crate::numerics::cell_sort::CellSort;
use crate::numerics::simd::{Floats, MOST_LANES, Vectors};

/// What [`accelerations`] expects in [`Neighbour::derived`]: `1 / (1 + e)`.
#[inline(always)]
pub fn relative_volume(compression: f32) -> f32 {
    1.0 / (1.0 + compression)
}

/// What [`compression_rates`] expects in [`Neighbour::derived`]: the compression beyond that of water at rest.
#[inline(always)]
pub fn excess_compression(lapse: Vec3, particle: &Neighbour) -> f32 {
    particle.compression - lapse.dot(particle.position)
}

/// The compression that the water round a fixed particle would have at its place. `water/lining.wgsl` is the twin.
pub fn extrapolated_compression(
    constants: &Constants,
    lapse: Vec3,
    sort: &CellSort,
    water: &[Neighbour],
    position: Vec3,
) -> f32 {
    let (mut weights, mut weighted) = (0.0, 0.0);
    sort.grid().runs_near(position, position, |cells| {
        for other in &water[sort.points_in(cells)] {
            let offset = position - other.position;
            let weight = constants.weight(offset);
            weights += weight;
            weighted += weight * (other.compression + lapse.dot(offset));
        }
    });
    if weights > 0.0 { weighted / weights } else { 0.0 }
}

/// A cluster's particles, one in each lane.
#[derive(Clone, Copy)]
struct Lanes<S: Simd> {
    position: Vectors<S>,
    velocity: Vectors<S>,
    compression: Floats<S>,
    derived: Floats<S>,
}

/// What both sums need to know about each lane and one neighbour.
struct Pair<S: Simd> {
    offset: Vectors<S>,
    distance_squared: Floats<S>,
    /// `v.r`: negative while they approach.
    separation: Floats<S>,
    /// `(1 - r / 2h)³`, and exactly zero out of reach.
    falloff: Floats<S>,
}

impl<S: Simd> Lanes<S> {
    /// Lanes beyond the particles hold zeros, and their results are ignored.
    #[inline(always)]
    fn load(simd: S, particles: &[Neighbour]) -> Self {
        let (mut position, mut velocity) = ([[0.0; MOST_LANES]; 3], [[0.0; MOST_LANES]; 3]);
        let (mut compression, mut derived) = ([0.0; MOST_LANES], [0.0; MOST_LANES]);
        for (lane, particle) in particles.iter().enumerate() {
            for axis in 0..3 {
                (position[axis][lane], velocity[axis][lane]) = (particle.position[axis], particle.velocity[axis]);
            }
            (compression[lane], derived[lane]) = (particle.compression, particle.derived);
        }
        Self {
            position: Vectors::load(simd, &position),
            velocity: Vectors::load(simd, &velocity),
            compression: Floats::load(simd, &compression),
            derived: Floats::load(simd, &derived),
        }
    }

    #[inline(always)]
    fn mirrored(self, mirror: &Mirror) -> Self {
        let position = self.position.affine(mirror.sign, mirror.offset);
        Self { position, velocity: self.velocity.affine(mirror.sign, Vec3::ZERO), ..self }
    }

    #[inline(always)]
    fn meet(&self, constants: &Constants, other: &Neighbour) -> Pair<S> {
        let offset = self.position - other.position;
        let distance_squared = offset.dot(offset);
        let nearness = distance_squared.sqrt().affine(-constants.inverse_support, 1.0).at_least(0.0);
        let separation = (self.velocity - other.velocity).dot(offset);
        Pair { offset, distance_squared, separation, falloff: nearness * nearness * nearness }
    }
}

impl<S: Simd> Pair<S> {
    /// Adds this pair's part of the force sum, given its pressure term.
    #[inline(always)]
    fn push(&self, constants: &Constants, pressure: Floats<S>, sum: Vectors<S>) -> Vectors<S> {
        let closing = self.separation.at_most(0.0);
        let approach = closing / (self.distance_squared + constants.softening);
        self.offset
            .mul_add(self.falloff * approach.mul_add(closing.affine(LIMITER, -constants.viscosity), pressure), sum)
    }
}

/// The acceleration of each particle of `cluster` by its neighbours, axis by axis.
#[inline(always)]
pub fn accelerations<S: Simd>(
    simd: S,
    constants: &Constants,
    lapse: Vec3,
    sorted: &[Neighbour],
    clusters: &Clusters,
    cluster: &Cluster,
) -> [[f32; MOST_LANES]; 3] {
    let own = Lanes::load(simd, &sorted[cluster.particles.clone()]);
    let stiffness = own.derived * constants.sound_speed.powi(2);
    let mut total = Vectors::zero(simd);
    for (mirror, list) in clusters.lists_of(cluster) {
        let mut sum = Vectors::zero(simd);
        if let Some(mirror) = mirror {
            let image = own.mirrored(mirror);
            let (slope, shift) = (lapse * (mirror.sign - 1.0), lapse.dot(mirror.offset));
            for &index in list {
                let other = &sorted[index as usize];
                let compression = other.compression + (slope.dot(other.position) + shift);
                let pressure =
                    ((own.compression + compression) * relative_volume(compression) * stiffness).at_least(0.0);
                sum = image.meet(constants, other).push(constants, pressure, sum);
            }
            sum = sum.affine(mirror.sign, Vec3::ZERO);
        } else {
            for &index in list {
                let other = &sorted[index as usize];
                let pressure = (own.compression + other.compression) * other.derived * stiffness;
                sum = own.meet(constants, other).push(constants, pressure, sum);
            }
        }
        total = total + sum;
    }
    total.affine(Vec3::splat(-constants.gradient_scale), Vec3::ZERO).to_arrays()
}

/// `de/dt` of each particle of `cluster`.
#[inline(always)]
pub fn compression_rates<S: Simd>(
    simd: S,
    constants: &Constants,
    kicked: &[Neighbour],
    clusters: &Clusters,
    cluster: &Cluster,
) -> [f32; MOST_LANES] {
    let own = Lanes::load(simd, &kicked[cluster.particles.clone()]);
    let diffusion = Floats::splat(simd, constants.diffusion);
    let mut sum = Floats::splat(simd, 0.0);
    for (mirror, list) in clusters.lists_of(cluster) {
        if let Some(mirror) = mirror {
            let image = own.mirrored(mirror);
            for &index in list {
                let pair = image.meet(constants, &kicked[index as usize]);
                sum = pair.falloff.mul_add(pair.separation, sum);
            }
        } else {
            for &index in list {
                let other = &kicked[index as usize];
                let pair = own.meet(constants, other);
                let excess = (own.derived - other.derived) * pair.distance_squared
                    / (pair.distance_squared + constants.softening);
                sum = pair.falloff.mul_add(excess.mul_add(diffusion, pair.separation), sum);
            }
        }
    }
    (sum * constants.gradient_scale).to_array()
}
