//! The kick and the drift of one chunk of sorted particles.
//!
//! Each is a struct with a [`WithSimd`] implementation, so that `pulp` compiles it for every instruction set and picks
//! one at run time. Whatever they call must be inlined, or it is compiled without those instructions.

use glam::Vec3;
use pulp::{Simd, WithSimd};

use super::clusters::{NeighbourLists, NeighbourSearch};
use super::equations;
use crate::numerics::cell_sort::CellSort;
use crate::sims::water::clock::StepMaxima;
use crate::sims::water::constants::Constants;
use crate::sims::water::motion::BodyForces;
use crate::sims::water::obstacles::Obstacles;
use crate::sims::water::particle::{Neighbour, Particle};

/// What every chunk of a pass reads.
#[derive(Clone, Copy)]
pub struct PassInputs<'a> {
    pub constants: &'a Constants,
    pub body_forces: &'a BodyForces,
    pub obstacles: &'a Obstacles,
    /// The cells of the water.
    pub sort: &'a CellSort,
    /// The water in order of cell, followed by the boundary particles.
    pub particles: &'a [Neighbour],
    pub dt: f32,
}

/// Lists the neighbours of the chunk that starts at `first`, and gives its particles their new velocities.
pub struct Kick<'a> {
    pub inputs: PassInputs<'a>,
    pub first: usize,
    pub lists: &'a mut NeighbourLists,
    pub output: &'a mut [Neighbour],
}

impl WithSimd for Kick<'_> {
    type Output = StepMaxima;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> StepMaxima {
        let Self { inputs, first, lists, output } = self;
        let PassInputs { constants, body_forces, obstacles, sort, particles, dt } = inputs;

        let boundary_sort = obstacles.boundary.as_ref().map(|boundary| &boundary.sort);
        let search = NeighbourSearch { constants, water_sort: sort, boundary_sort, particles };
        lists.rebuild(search, first..first + output.len(), S::F32_LANES);

        let mut squared = StepMaxima::default();
        for cluster in &lists.clusters {
            let [x, y, z] =
                equations::accelerations(simd, constants, body_forces.hydrostatic_gradient, particles, lists, cluster);
            for (lane, index) in cluster.particles.clone().enumerate() {
                let Neighbour { position, velocity, .. } = particles[index];
                let acceleration = Vec3::new(x[lane], y[lane], z[lane])
                    + body_forces.acceleration(position - constants.tank_size / 2.0, velocity);
                let velocity = velocity + dt * acceleration;
                let precomputed = equations::excess_compression(body_forces.hydrostatic_gradient, &particles[index]);
                output[index - first] = Neighbour { velocity, precomputed, ..particles[index] };
                squared = squared
                    .max(StepMaxima { speed: velocity.length_squared(), acceleration: acceleration.length_squared() });
            }
        }
        StepMaxima { speed: squared.speed.sqrt(), acceleration: squared.acceleration.sqrt() }
    }
}

/// Gives the particles of the chunk that starts at `first` their new compressions and positions.
pub struct Drift<'a> {
    pub inputs: PassInputs<'a>,
    pub first: usize,
    pub lists: &'a NeighbourLists,
    pub output: &'a mut [Particle],
}

impl WithSimd for Drift<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { inputs, first, lists, output } = self;
        let PassInputs { constants, obstacles, sort, particles, dt, .. } = inputs;
        let low = Vec3::splat(constants.wall_margin);
        let high = constants.tank_size - constants.wall_margin;

        for cluster in &lists.clusters {
            let rates = equations::compression_rates(simd, constants, particles, lists, cluster);
            for (rate, index) in rates.into_iter().zip(cluster.particles.clone()) {
                let Neighbour { position, compression, velocity, .. } = particles[index];
                let clamp_to_tank = |position: Vec3| position.max(low).min(high);
                let unclamped = position + dt * velocity;
                let clamped = clamp_to_tank(unclamped);
                // A wall that stops a particle takes its velocity along that axis.
                let velocity = Vec3::select(clamped.cmpeq(unclamped), velocity, Vec3::ZERO);
                let (position, velocity) =
                    obstacles.project_out(position, clamped, velocity, constants.wall_margin, clamp_to_tank);
                output[index - first] = Particle {
                    position,
                    compression: constants.limit_suction(compression + dt * rate),
                    velocity,
                    id: sort.id_of(index),
                };
            }
        }
    }
}
