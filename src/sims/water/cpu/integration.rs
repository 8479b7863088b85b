//! The kick and the drift of one chunk of sorted particles.
//!
//! Each is a struct with a [`WithSimd`] implementation, so that `pulp` compiles it for every instruction set and picks
//! one at run time. Whatever they call must be inlined, or it is compiled without those instructions.

use glam::Vec3;
use pulp::{Simd, WithSimd};

use super::clusters::ClusterLists;
use super::equations::{self, FirstSums};
use crate::sims::water::bodies::{Bodies, BodyState, Step, StoppedMomentum};
use crate::sims::water::clock::{Clock, StepMaxima};
use crate::sims::water::constants::Constants;
use crate::sims::water::motion::BodyForces;
use crate::sims::water::particle::Neighbour;
use crate::sims::water::walls::Walls;

/// What every chunk of a pass reads.
#[derive(Clone, Copy)]
pub struct PassInputs<'a> {
    pub constants: &'a Constants,
    pub body_forces: &'a BodyForces,
    pub walls: Walls,
    /// The water in order of its anchors' cells.
    pub water: &'a [Neighbour],
    pub boundary: &'a [Neighbour],
    pub dt: f32,
}

impl<'a> PassInputs<'a> {
    /// The inputs of a pass of `step`, which starts at `clock`.
    pub fn new(step: &Step<'a>, clock: &Clock, water: &'a [Neighbour], boundary: &'a [Neighbour]) -> Self {
        let &Step { constants, body_forces, dt, .. } = step;
        Self { constants, body_forces, walls: constants.walls_at(clock), water, boundary, dt }
    }
}

/// Gives the particles of the chunk that starts at `first` their new velocities.
pub struct Kick<'a> {
    pub inputs: PassInputs<'a>,
    pub first: usize,
    pub lists: &'a ClusterLists,
    pub output: &'a mut [Neighbour],
}

impl WithSimd for Kick<'_> {
    type Output = StepMaxima;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> StepMaxima {
        let Self { inputs, first, lists, output } = self;
        let PassInputs { constants, body_forces, water, dt, .. } = inputs;

        let mut squared = StepMaxima::default();
        for cluster in &lists.clusters {
            let FirstSums { accelerations: [x, y, z], diffusion_rates } = if constants.viscosity > 0.0 {
                equations::momentum_and_diffusion::<S, true>(simd, &inputs, lists, cluster)
            } else {
                equations::momentum_and_diffusion::<S, false>(simd, &inputs, lists, cluster)
            };
            for (lane, index) in cluster.particles.clone().enumerate() {
                let Neighbour { position, velocity, .. } = water[index];
                let acceleration = Vec3::new(x[lane], y[lane], z[lane])
                    + body_forces.acceleration(position - constants.tank_size / 2.0, velocity)
                    - constants.waves.damping_at(position.x) * velocity;
                let velocity = velocity + dt * acceleration;
                output[index - first] = Neighbour { velocity, precomputed: diffusion_rates[lane], ..water[index] };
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
    pub bodies: &'a Bodies,
    /// The bodies at the end of the step.
    pub states: &'a [BodyState],
    pub first: usize,
    pub lists: &'a ClusterLists,
    pub output: &'a mut [Neighbour],
}

impl WithSimd for Drift<'_> {
    /// For each particle that a body has stopped, that body's index and the momentum that it took.
    type Output = Vec<(usize, StoppedMomentum)>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { inputs, bodies, states, first, lists, output } = self;
        let PassInputs { constants, body_forces, water, dt, .. } = inputs;
        let walls = inputs.walls.after(dt);
        let margin = constants.wall_margin;

        let mut stops = Vec::new();
        for cluster in &lists.clusters {
            let rates = equations::compression_rates(simd, &inputs, lists, cluster);
            for (rate, index) in rates.into_iter().zip(cluster.particles.clone()) {
                let kicked = water[index];
                let mut compression = constants.limit_suction(kicked.compression + dt * rate);
                let unclamped = kicked.position + dt * kicked.velocity;
                let mut position = walls.clamp(unclamped, margin);
                // A wall that stops a particle gives it its own velocity along that axis.
                let of_wall = if position.x > unclamped.x { walls.piston_velocity * Vec3::X } else { Vec3::ZERO };
                let mut velocity = Vec3::select(position.cmpeq(unclamped), kicked.velocity, of_wall);

                for (inlet, state) in constants.inlets().iter().zip(&states[constants.first_inlet as usize..]) {
                    if let Some([outside, outward]) = inlet.push_out(position, velocity, state.progress) {
                        position = walls.clamp(outside, margin);
                        velocity = outward;
                    }
                }
                if let Some(stop) = bodies.project_out(states, [kicked.position, position], velocity, &walls, margin) {
                    position = stop.position;
                    velocity = stop.velocity;
                    stops.push((stop.body, stop.momentum));
                }
                for outlet in constants.outlets().iter().filter(|outlet| outlet.holds(position)) {
                    velocity = outlet.velocity;
                    compression = body_forces.hydrostatic_gradient.y * (position.y - outlet.level);
                }

                let precomputed = equations::relative_volume(compression);
                output[index - first] = Neighbour { position, compression, velocity, precomputed };
            }
        }
        stops
    }
}
