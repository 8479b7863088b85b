//! The momentum and continuity equations of delta-SPH, summed over the neighbours of one cluster at a time.
//! `water/force.wgsl` and `water/density.wgsl` compute the same sums on the GPU.
//!
//! With `r = x_i - x_j`, `v = v_i - v_j`, compression `e`, and `F r` the kernel's gradient times a particle's volume:
//!
//! ```text
//! s       = min(v.r, 0)
//! a_i     = g - sum F r [ c² (e_i + e_j) / ((1 + e_i)(1 + e_j)) + (3 s - alpha c h) s / (r² + 0.01 h²) ]
//!             + sum F v 2 nu r² / (r² + 0.01 h²)
//! de_i/dt = sum F [ v.r - 2 delta h c (e_j - e_i + g.r / c²) r² / (r² + 0.01 h²) ]
//! ```
//!
//! The terms of `a_i` are the pressure gradient, a Riemann solver's dissipation (`3 s`), Monaghan's artificial
//! viscosity (`alpha`) and the physical one (`nu`; Morris, Fox and Zhu 1997). Those of `de_i/dt` are the velocity's
//! divergence and the density diffusion (`delta`).
//!
//! A boundary, whether a mirror image or a boundary particle, continues the hydrostatic compression of the water.
//! It pushes, pulls only on a viscous fluid that sticks to it, and does not diffuse. A no-slip wall reverses the whole
//! velocity of an image, but only in the momentum equation. Water slides along a boundary particle by leaving out the
//! dissipation (Adami, Hu and Adams 2012), but for that of an impact.

use glam::Vec3;
use pulp::Simd;

use super::clusters::{Cluster, ClusterLists};
use super::integration::PassInputs;
use crate::numerics::simd::{Floats, MAX_LANES, Vectors};
use crate::sims::water::constants::{Constants, Dissipation, RIEMANN_LIMITER};
use crate::sims::water::particle::Neighbour;
use crate::sims::water::walls::Reflection;

/// `1 / (1 + e)`, which [`momentum_and_diffusion`] expects in [`Neighbour::precomputed`].
#[inline(always)]
pub fn relative_volume(compression: f32) -> f32 {
    1.0 / (1.0 + compression)
}

/// What the first pass over a cluster's neighbours gives for each lane.
pub struct FirstSums {
    /// The acceleration without the body forces, axis by axis.
    pub accelerations: [[f32; MAX_LANES]; 3],
    /// The density diffusion's part of `de/dt`.
    pub diffusion_rates: [f32; MAX_LANES],
}

/// The momentum equation and the density diffusion of each particle of `cluster`. The diffusion does not depend on the
/// velocities, and here it shares the division, which is a pair's slowest operation.
#[inline(always)]
pub fn momentum_and_diffusion<S: Simd, const IS_VISCOUS: bool>(
    simd: S,
    inputs: &PassInputs,
    lists: &ClusterLists,
    cluster: &Cluster,
) -> FirstSums {
    let &PassInputs { constants, water, .. } = inputs;
    let hydrostatic_gradient = inputs.body_forces.hydrostatic_gradient;
    let own = ClusterLanes::load(simd, &water[cluster.particles.clone()]);
    // `c² / (1 + e_i)`, the factor of the pressure term that all of a particle's pairs have in common.
    let own_factor = own.precomputed * constants.sound_speed.powi(2);

    let mut total = Vectors::zero(simd);
    let mut diffusion = Floats::splat(simd, 0.0);
    for entry in lists.water_of(cluster) {
        let other = &water[entry.index as usize];
        let pressure = (own.compression + other.compression) * other.precomputed * own_factor;
        let pair = own.pair_with(constants, other, entry.lanes);
        let softened_shape = pair.softened_shape(constants);
        total = pair.add_force(constants, RIEMANN_LIMITER, pressure, softened_shape, total);
        if IS_VISCOUS {
            total = pair.add_shear(constants.viscosity, softened_shape, total);
        }

        // The gradient has no z, since the tank only turns about that axis.
        let [x, y, _] = pair.offset.0;
        let excess = x.mul_add(Floats::splat(simd, -hydrostatic_gradient.x), own.compression - other.compression);
        let excess = y.mul_add(Floats::splat(simd, -hydrostatic_gradient.y), excess);
        diffusion = (softened_shape * pair.distance_squared).mul_add(excess, diffusion);
    }
    let diffusion_rates = (diffusion * (constants.density_diffusion * constants.gradient_scale)).to_array();

    for (kind, list) in lists.walls_of(cluster) {
        let others = if kind.is_boundary { inputs.boundary } else { water };
        let reflection = inputs.walls.reflection(kind.mirror);
        let image = own.mirrored(&reflection);
        // A neighbour's image is more compressed than the neighbour by `slope.position + shift`.
        let slope = hydrostatic_gradient * (reflection.sign - 1.0);
        let shift = hydrostatic_gradient.dot(reflection.offset);
        let sticks = constants.is_no_slip != 0;
        let velocity_factor = if sticks { reflection.sticking_factor() } else { Vec3::ONE };
        let Dissipation { limiter, slack, viscosity } = constants.dissipation_at_wall(kind.is_boundary);

        let mut sum = Vectors::zero(simd);
        for entry in list {
            let other = &others[entry.index as usize];
            let compression = other.compression + (slope.dot(other.position) + shift);
            let pressure = ((own.compression + compression) * relative_volume(compression) * own_factor)
                .at_least(constants.min_wall_pressure);
            let other = Neighbour { velocity: velocity_factor * other.velocity, ..*other };
            let pair = image.pair_with(constants, &other, entry.lanes).weighted(kind.weight_of(&other));
            let pair = Pair { v_dot_r: pair.v_dot_r + slack, ..pair };
            let softened_shape = pair.softened_shape(constants);
            sum = pair.add_force(constants, limiter, pressure, softened_shape, sum);
            if IS_VISCOUS {
                sum = pair.add_shear(viscosity, softened_shape, sum);
            }
        }
        total = total + sum.affine(reflection.sign, Vec3::ZERO);
    }
    let accelerations = total.affine(Vec3::splat(-constants.gradient_scale), Vec3::ZERO).to_arrays();
    FirstSums { accelerations, diffusion_rates }
}

/// The continuity equation: `de/dt` of each particle of `cluster`, whose `precomputed` is its rate of diffusion.
#[inline(always)]
pub fn compression_rates<S: Simd>(
    simd: S,
    inputs: &PassInputs,
    lists: &ClusterLists,
    cluster: &Cluster,
) -> [f32; MAX_LANES] {
    let &PassInputs { constants, water, .. } = inputs;
    let own = ClusterLanes::load(simd, &water[cluster.particles.clone()]);

    let mut sum = Floats::splat(simd, 0.0);
    for entry in lists.water_of(cluster) {
        sum = own.pair_with(constants, &water[entry.index as usize], entry.lanes).add_divergence(sum);
    }

    let first_of_inlets = constants.inlets().first().map_or(u32::MAX, |inlet| inlet.first_particle);
    let beside_inlets = lanes_beside_inlets(constants, &water[cluster.particles.clone()]);
    for (kind, list) in lists.walls_of(cluster) {
        let others = if kind.is_boundary { inputs.boundary } else { water };
        let image = own.mirrored(&inputs.walls.reflection(kind.mirror));
        for entry in list {
            let other = &others[entry.index as usize];
            let mut pair = image.pair_with(constants, other, entry.lanes).weighted(kind.weight_of(other));
            if kind.is_boundary && entry.index >= first_of_inlets {
                // To those lanes, an inlet's buffer stands still.
                pair.v_dot_r = pair.v_dot_r + pair.offset.dot_splat(other.velocity).in_lanes(beside_inlets);
            }
            sum = pair.add_divergence(sum);
        }
    }
    (sum * constants.gradient_scale + own.precomputed).to_array()
}

/// A bit for each of a cluster's `particles` that is beside or behind an inlet's buffer.
#[inline(always)]
fn lanes_beside_inlets(constants: &Constants, particles: &[Neighbour]) -> u32 {
    let mut lanes = 0;
    for inlet in constants.inlets() {
        for (lane, particle) in particles.iter().enumerate() {
            lanes |= u32::from(inlet.is_beside(particle.position, constants.grid.radius())) << lane;
        }
    }
    lanes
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
    fn mirrored(self, reflection: &Reflection) -> Self {
        let position = self.position.affine(reflection.sign, reflection.offset);
        Self { position, velocity: self.velocity.affine(reflection.sign, reflection.velocity_offset), ..self }
    }

    /// Pairs every lane with `other`, which is the neighbour of those whose bits are set in `lanes`.
    #[inline(always)]
    fn pair_with(&self, constants: &Constants, other: &Neighbour, lanes: u32) -> Pair<S> {
        let offset = self.position - other.position;
        let distance_squared = offset.dot(offset);
        let nearness = distance_squared.sqrt().affine(-constants.inverse_support, 1.0).at_least(0.0).in_lanes(lanes);
        let velocity = self.velocity - other.velocity;
        Pair {
            offset,
            distance_squared,
            velocity,
            v_dot_r: velocity.dot(offset),
            gradient_shape: nearness * nearness * nearness,
        }
    }
}

/// What both equations need to know about each lane and one neighbour.
struct Pair<S: Simd> {
    /// `r = x_i - x_j`.
    offset: Vectors<S>,
    distance_squared: Floats<S>,
    /// `v = v_i - v_j`.
    velocity: Vectors<S>,
    /// `v.r`, which is negative while the two particles approach.
    v_dot_r: Floats<S>,
    /// `(1 - r / 2h)³`, the part of the kernel's gradient that varies. It is exactly zero for no neighbour.
    gradient_shape: Floats<S>,
}

impl<S: Simd> Pair<S> {
    /// This pair with a neighbour that has `weight` times a water particle's volume.
    #[inline(always)]
    fn weighted(self, weight: f32) -> Self {
        Self { gradient_shape: self.gradient_shape * weight, ..self }
    }

    /// Adds this pair's term of the velocity's divergence to `sum`.
    #[inline(always)]
    fn add_divergence(&self, sum: Floats<S>) -> Floats<S> {
        self.gradient_shape.mul_add(self.v_dot_r, sum)
    }

    /// The gradient's shape over `r² + 0.01 h²`.
    #[inline(always)]
    fn softened_shape(&self, constants: &Constants) -> Floats<S> {
        self.gradient_shape / (self.distance_squared + constants.softening)
    }

    /// Adds this pair's term of the physical viscosity to `sum`.
    #[inline(always)]
    fn add_shear(&self, viscosity: f32, softened_shape: Floats<S>, sum: Vectors<S>) -> Vectors<S> {
        self.velocity.mul_add(softened_shape * self.distance_squared * -viscosity, sum)
    }

    /// Adds this pair's term of the momentum equation to `sum`, given its `pressure` part and the `limiter`'s factor.
    #[inline(always)]
    fn add_force(
        &self,
        constants: &Constants,
        limiter: f32,
        pressure: Floats<S>,
        softened_shape: Floats<S>,
        sum: Vectors<S>,
    ) -> Vectors<S> {
        let closing = self.v_dot_r.at_most(0.0);
        let dissipation = closing.affine(limiter, -constants.artificial_viscosity) * closing;
        self.offset.mul_add(softened_shape.mul_add(dissipation, self.gradient_shape * pressure), sum)
    }
}
