//! Converts water's clock, particles and bodies to and from a [`State`].

use std::borrow::Cow;

use glam::Vec3;
use rayon::prelude::*;

use super::anchors::{Anchor, ListAge};
use super::bodies::{BodyState, StoppedMomentum};
use super::clock::{Clock, PistonClock, StepMaxima, TICKS_PER_SECOND, ticks_to_seconds};
use super::particle::Particle;
use crate::memory::vec_on_huge_pages;
use crate::model::{Scalar, State, state_struct};
use crate::numerics::Threads;

pub const PARTICLES: &str = "particles";
pub const ANCHORS: &str = "anchors";

state_struct! {
    /// The arrays of water's state. The tank adds the fingerprint of its meshes.
    pub struct WaterState<'a> {
        /// The water particles, in order of id.
        pub particles: Cow<'a, [Particle]> = PARTICLES,
        /// The position of each particle's anchor.
        pub anchors: Cow<'a, [Vec3]> = ANCHORS,
        pub list_age: Scalar<ListAge> = "list_age",
        /// The maxima of the last step, which set the length of the next.
        pub maxima: Scalar<StepMaxima> = "peaks",
        /// The phase of the tank's motion.
        pub phase: Scalar<u32> = "phase",
        pub piston: Scalar<PistonClock> = "piston",
        pub bodies: Cow<'a, [BodyState]> = "bodies",
        pub stopped: &'a [StoppedMomentum] = "stopped_momentum",
        pub boundary_anchors: &'a [Vec3] = "boundary_anchors",
    }
}

/// The bodies' part of a state.
#[derive(Clone)]
pub struct BodyStates {
    pub states: Vec<BodyState>,
    pub stopped: Vec<StoppedMomentum>,
    /// The position of each boundary particle's anchor.
    pub anchors: Vec<Vec3>,
}

/// Water particles with the positions of their anchors, in order of id.
pub struct SortedWater {
    particles: Vec<Particle>,
    anchors: Vec<Vec3>,
}

impl SortedWater {
    /// Sorts `count` particles, of which `particle_at` gives each with its anchor. It copies them only once.
    pub fn new(threads: Threads, count: usize, particle_at: impl Fn(usize) -> (Particle, Vec3) + Sync) -> Self {
        let order = order_by_id(count, |index| particle_at(index).0.id);
        let at = |&index: &u32| particle_at(index as usize);
        let mut sorted = (vec_on_huge_pages(count), vec_on_huge_pages(count));
        match threads {
            Threads::One => sorted.extend(order.iter().map(at)),
            Threads::Pool => order.par_iter().map(at).unzip_into_vecs(&mut sorted.0, &mut sorted.1),
        }
        Self { particles: sorted.0, anchors: sorted.1 }
    }
}

pub fn pack(clock: Clock, water: SortedWater, bodies: &BodyStates) -> State {
    let arrays = WaterState {
        particles: water.particles.into(),
        anchors: water.anchors.into(),
        list_age: Scalar(clock.list_age),
        maxima: Scalar(clock.maxima),
        phase: Scalar(clock.phase),
        piston: Scalar(clock.piston),
        bodies: Cow::Borrowed(&bodies.states),
        stopped: &bodies.stopped,
        boundary_anchors: &bodies.anchors,
    };
    arrays.add_to(State::new(clock.step, ticks_to_seconds(clock.ticks)))
}

/// The indices of `count` particles in order of id. That takes no sorting unless inlets or outlets have left gaps in the ids.
fn order_by_id(count: usize, id_at: impl Fn(usize) -> u32) -> Vec<u32> {
    let mut order = vec![0; count];
    for index in 0..count {
        let Some(place) = order.get_mut(id_at(index) as usize) else {
            let mut order: Vec<u32> = (0..count as u32).collect();
            order.sort_by_cached_key(|&index| id_at(index as usize));
            return order;
        };
        *place = index as u32;
    }
    order
}

pub fn clock(state: &State) -> Clock {
    let arrays = WaterState::of(state);
    Clock {
        step: state.step,
        ticks: (state.time * TICKS_PER_SECOND).round() as u64,
        phase: arrays.phase.0,
        maxima: arrays.maxima.0,
        list_age: arrays.list_age.0,
        piston: arrays.piston.0,
    }
}

/// The state's particles, in order of id.
pub fn particles(state: &State) -> &[Particle] {
    state.array(PARTICLES)
}

/// The anchors of the state's particles, in order of id.
pub fn anchors(state: &State) -> Vec<Anchor> {
    let with_id = |(particle, &position): (&Particle, &Vec3)| Anchor { position, id: particle.id };
    particles(state).iter().zip(state.array(ANCHORS)).map(with_id).collect()
}

pub fn bodies(state: &State) -> BodyStates {
    let WaterState { bodies, stopped, boundary_anchors, .. } = WaterState::of(state);
    BodyStates { states: bodies.into_owned(), stopped: stopped.to_vec(), anchors: boundary_anchors.to_vec() }
}
