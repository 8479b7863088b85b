//! The particles and the bodies as the CPU holds them, with their neighbour lists.

use pulp::Arch;

use super::boundary::BoundaryPass;
use super::neighbours::Neighbours;
use super::{PARTICLES_PER_CHUNK, equations};
use crate::model::{Cancelled, State, Task, pass};
use crate::numerics::Threads;
use crate::sims::water::anchors::Anchor;
use crate::sims::water::bodies::{BodyState, Load};
use crate::sims::water::clock::Clock;
use crate::sims::water::constants::Constants;
use crate::sims::water::particle::{Neighbour, Particle};
use crate::sims::water::state::{self, BodyStates, SortedWater};
use crate::sims::water::tank::Tank;

pub struct Contents {
    pub threads: Threads,
    pub arch: Arch,
    pub clock: Clock,
    /// The water after the last whole step. A step that is cancelled half way changes at most its order.
    pub water: Vec<Neighbour>,
    /// The anchor and id of each particle of `water`.
    pub anchors: Vec<Anchor>,
    /// Room for the water in a new order, or at the end of the step in progress.
    pub spare: Vec<Neighbour>,
    pub bodies: BodyStates,
    /// The boundary particles as the pass in progress sees them. Each step makes them anew.
    pub boundary: Vec<Neighbour>,
    pub neighbours: Neighbours,
    /// Whether `neighbours` and the order of the water follow from the present anchors.
    pub is_listed: bool,
}

impl Contents {
    pub fn new(threads: Threads, state: &State, constants: &Constants) -> Self {
        let as_neighbour = |&Particle { position, compression, velocity, .. }: &Particle| Neighbour {
            position,
            compression,
            velocity,
            precomputed: equations::relative_volume(compression),
        };
        Self {
            threads,
            arch: Arch::new(),
            clock: state::clock(state),
            water: state::particles(state).iter().map(as_neighbour).collect(),
            anchors: state::anchors(state),
            spare: Vec::new(),
            bodies: state::bodies(state),
            boundary: vec![Neighbour::default(); constants.boundary_count as usize],
            neighbours: Neighbours::new(constants.grid, constants.boundary_count > 0),
            is_listed: false,
        }
    }

    pub fn to_state(&self, tank: &Tank) -> State {
        let Self { water, anchors, .. } = self;
        let particle_at = |index: usize| {
            let Neighbour { position, compression, velocity, .. } = water[index];
            (Particle { position, compression, velocity, id: anchors[index].id }, anchors[index].position)
        };
        tank.pack_sorted(self.clock, SortedWater::new(self.threads, water.len(), particle_at), &self.bodies)
    }

    /// Sorts the water by cell and lists all neighbours, if the anchors have changed since that was last done.
    pub fn update_lists(&mut self, constants: &Constants, task: &Task) -> Result<(), Cancelled> {
        if self.is_listed {
            return Ok(());
        }
        pass("sort", || self.neighbours.sort_water(self.threads, &mut self.anchors, &self.water, &mut self.spare));
        std::mem::swap(&mut self.water, &mut self.spare);
        self.spare.resize(self.water.len(), Neighbour::default());

        let walls = constants.walls().with_piston([self.clock.piston.anchor, 0.0]);
        pass("lists", || self.neighbours.list(self.threads, self.arch, &self.bodies.anchors, constants, walls, task))?;
        self.is_listed = true;
        Ok(())
    }

    /// Places the boundary particles, and gives each the pressure of the water round it. Returns the load on each body.
    pub fn extrapolate_boundary(&mut self, tank: &Tank, constants: &Constants) -> Vec<Load> {
        let pass = BoundaryPass {
            constants,
            hydrostatic_gradient: constants.body_forces(self.clock.phase).hydrostatic_gradient,
            walls: constants.walls_at(&self.clock),
            water: &self.water,
            bodies: &self.bodies.states,
        };
        let particles = tank.bodies().boundary.chunks(PARTICLES_PER_CHUNK);
        let chunks = particles.zip(&self.neighbours.of_boundary).zip(self.boundary.chunks_mut(PARTICLES_PER_CHUNK));
        let parts = self.threads.map(chunks, |((particles, lists), output)| pass.run(particles, lists, output));

        let mut loads = vec![Load::default(); self.bodies.states.len()];
        for (body, load) in parts.into_iter().flatten() {
            loads[body] = loads[body] + load;
        }
        loads
    }

    /// Gives the boundary particles the velocities that their bodies have in their `next` states.
    pub fn carry_boundary(&mut self, tank: &Tank, next: &[BodyState]) {
        for (own, particle) in self.boundary.iter_mut().zip(&tank.bodies().boundary) {
            own.velocity = next[particle.body()].velocity_at(own.position - self.bodies.states[particle.body()].centre);
        }
    }
}

/// The load of the water's pressure on each body in `state`.
pub fn loads_in(tank: &Tank, state: &State, constants: &Constants) -> Vec<Load> {
    let mut contents = Contents::new(Threads::Pool, state, constants);
    match contents.update_lists(constants, &Task::default()) {
        Ok(()) => contents.extrapolate_boundary(tank, constants),
        Err(Cancelled) => Vec::new(),
    }
}
