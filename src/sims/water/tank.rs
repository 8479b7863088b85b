//! The tank: all of a run that does not change, which every stepper shares. `builder.rs` makes one from a scene.

use glam::{UVec3, Vec3};

use super::anchors::ListAge;
use super::bodies::{Bodies, StoppedMomentum};
use super::clock::{Clock, ticks_to_seconds};
use super::constants::Constants;
use super::filling::{Filling, WaterSite};
use super::inlets::InletFace;
use super::lattice::Lattice;
use super::layout::Measured;
use super::measure::Columns;
use super::particle::Particle;
use super::scenery::Scenery;
use super::state::{self, BodyStates};
use crate::model::{Fingerprint, Params, Report, RunDescription, State};
use crate::numerics::Threads;

/// What takes up room in the tank at the start.
pub struct Furniture {
    pub bodies: Bodies,
    pub inlets: Vec<InletFace>,
    /// The x at which the piston starts, or zero if there is none.
    pub piston_rest: f32,
}

impl Furniture {
    /// Whether water can start at `point`, if particles are `spacing` apart.
    pub fn leaves_room(&self, point: Vec3, spacing: f32) -> bool {
        point.x > self.piston_rest
            && self.bodies.is_clear_at_start(point, spacing)
            && !self.inlets.iter().any(|inlet| inlet.holds(point))
    }

    /// Whether water can start at a site of the lattice.
    pub fn is_open(&self, lattice: &Lattice, site: UVec3) -> bool {
        self.leaves_room(lattice.centre_of(site), lattice.spacing as f32)
    }
}

pub struct Tank {
    pub lattice: Lattice,
    pub furniture: Furniture,
    pub filling: Filling,
    pub columns: Columns,
    pub scenery: Scenery,
    pub measured: Option<Measured>,
    /// The constants that follow from the layout. Those that depend on live parameters are zero.
    pub geometry: Constants,
    /// The message for a run that has more particles than its budget.
    pub overflow_message: &'static str,
    /// A hash of the mesh files that were read.
    pub mesh_hash: u64,
    pub seed: u32,
    pub description: RunDescription,
}

impl Tank {
    pub fn constants(&self, params: &Params) -> Constants {
        self.geometry.with_params(params)
    }

    pub fn bodies(&self) -> &Bodies {
        &self.furniture.bodies
    }

    /// The sites that hold water at the start.
    pub fn water_sites(&self) -> impl Iterator<Item = WaterSite> {
        self.filling.sites().filter(|water| self.furniture.is_open(&self.lattice, water.site))
    }

    /// Whether particles come or go during a run.
    pub fn has_openings(&self) -> bool {
        self.geometry.inlet_sites > 0 || self.geometry.outlet_count > 0
    }

    /// The message for the user if a run cannot go on from `clock` with so many particles.
    pub fn fault(&self, constants: &Constants, clock: &Clock, particle_count: usize) -> Option<&'static str> {
        if particle_count > constants.budget as usize {
            return Some(self.overflow_message);
        }
        let message = if self.bodies().moving().next().is_some() {
            "the water blew up, moving far faster than its speed of sound; a moving body may have crushed it, \
             so slow that down or leave the water a way out"
        } else {
            "the water blew up, moving far faster than its speed of sound; raise viscosity or lower gravity"
        };
        constants.has_blown_up(clock.maxima).then_some(message)
    }

    /// The report of a batch that ended at `clock` with so many particles, and sampled these `rows` of the series.
    pub fn report(&self, constants: &Constants, clock: &Clock, particle_count: usize, rows: Vec<Vec<f64>>) -> Report {
        Report {
            step: clock.step,
            time: ticks_to_seconds(clock.ticks),
            rows,
            fault: self.fault(constants, clock, particle_count),
            ..Report::default()
        }
    }

    /// Makes a state of this tank from `particles` and their `anchors`, which may come in any order.
    pub fn pack(&self, clock: Clock, particles: &[Particle], anchors: &[Vec3], bodies: &BodyStates) -> State {
        let water = state::SortedWater::new(Threads::One, particles.len(), |index| (particles[index], anchors[index]));
        self.pack_sorted(clock, water, bodies)
    }

    pub fn pack_sorted(&self, clock: Clock, water: state::SortedWater, bodies: &BodyStates) -> State {
        self.fingerprint().add_to(state::pack(clock, water, bodies))
    }

    /// Makes a state of this tank with its bodies at their start, and `particles` anchored where they are.
    pub fn pack_anchored(&self, mut clock: Clock, particles: &[Particle]) -> State {
        clock.list_age = ListAge::default();
        clock.piston.anchor = self.geometry.walls_at(&clock).low.x;
        let anchors: Vec<Vec3> = particles.iter().map(|particle| particle.position).collect();

        let states = self.bodies().start_states();
        let bodies = BodyStates {
            anchors: self
                .bodies()
                .boundary
                .iter()
                .map(|particle| states[particle.body()].point(particle.offset))
                .collect(),
            stopped: vec![StoppedMomentum::default(); states.len()],
            states,
        };
        self.pack(clock, particles, &anchors, &bodies)
    }

    /// The hash of the meshes' files, which keeps a checkpoint from being continued round another mesh.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            array_name: "obstacles",
            hash: self.mesh_hash,
            mismatch_message: "an obstacle's file has changed since it was saved",
        }
    }
}
