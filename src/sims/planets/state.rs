//! The state of a system of bodies, and the two halves of a kick-drift-kick step for one particle.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec3, Vec4};

use super::constants::Constants;
use super::units::Units;
use crate::gpu::{join, split};
use crate::model::{Report, State};

/// Time is counted in whole ticks, so that the GPU can add it up without `f64`.
pub const TICKS_PER_UNIT: f32 = (1 << 24) as f32;
/// A run has blown up once it needs so many steps for a unit of time.
pub const BLOWN_UP: f32 = 1e6;

const PARTICLES: &str = "particles";
const CLOCK: &str = "clock";
const COUNT: &str = "count";

/// All particles have the same mass. They stay in the order of their numbers on every backend.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Particle {
    pub position: Vec3,
    /// Of its kernel: twice the smoothing length.
    pub reach: f32,
    pub velocity: Vec3,
    /// Internal, per unit mass.
    pub energy: f32,
    pub acceleration: Vec3,
    /// The rate of the energy.
    pub heating: f32,
    pub density: f32,
    pub potential: f32,
    /// Of the velocity.
    pub divergence: f32,
    /// The inverse of the longest step that it can take.
    pub urgency: f32,
    /// From 0 inside a body to 1 at its surface.
    pub exposure: f32,
    /// Picks its material.
    pub layer: u32,
    pub padding: [u32; 2],
}

impl Particle {
    #[inline(always)]
    pub fn kicked(self, dt: f32) -> Self {
        Self { velocity: self.velocity + dt * self.acceleration, energy: self.energy + dt * self.heating, ..self }
    }

    /// Kicked for half of the step, and moved for all of it. `planets/drift.wgsl` is the twin.
    #[inline(always)]
    pub fn drifted(self, dt: f32, constants: &Constants) -> Self {
        let kicked = self.kicked(0.5 * dt);
        let reach = (self.reach * (1.0 + dt * self.divergence / 3.0)).min(constants.largest_reach);
        Self { position: self.position + dt * kicked.velocity, reach, ..kicked }
    }

    pub fn moved(self, offset: Vec3, velocity: Vec3) -> Self {
        Self { position: self.position + offset, velocity: self.velocity + velocity, ..self }
    }

    pub fn place(&self) -> Vec4 {
        self.position.extend(self.reach)
    }
}

/// All of the state but the particles.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Clock {
    pub step: UVec2,
    pub ticks: UVec2,
    /// Of the main body.
    pub centre: Vec3,
    /// The length of the step that is underway on the GPU, or zero if it has stopped.
    pub dt: f32,
    pub velocity: Vec3,
    /// The highest of any particle.
    pub urgency: f32,
}

impl Clock {
    pub fn of(state: &State) -> Self {
        state.array(CLOCK).first().copied().unwrap_or_default()
    }

    /// Starts a step, and gives its length. `planets/tick.wgsl` is the twin.
    pub fn tick(&mut self, constants: &Constants) -> f32 {
        let ticks = (self.urgency.recip().min(constants.longest_step) * TICKS_PER_UNIT) as u64;
        (self.step, self.ticks) = (split(join(self.step) + 1), split(join(self.ticks) + ticks));
        ticks as f32 / TICKS_PER_UNIT
    }

    pub fn has_blown_up(&self) -> bool {
        self.urgency >= BLOWN_UP
    }

    /// In the scene's unit.
    pub fn time(&self, units: Units) -> f64 {
        join(self.ticks) as f64 / f64::from(TICKS_PER_UNIT) * units.time
    }

    pub fn report(&self, units: Units, rows: Vec<Vec<f64>>) -> Report {
        let fault = self.has_blown_up().then_some("the matter has blown up; raise viscosity, or heat and push it less");
        Report { step: join(self.step), time: self.time(units), rows, fault, ..Report::default() }
    }
}

/// The tick from which no step starts.
pub fn stop_tick(stop_time: f64, units: Units) -> u64 {
    (stop_time / units.time * f64::from(TICKS_PER_UNIT)).ceil() as u64
}

/// A state has room for the impactors that are still to be thrown.
pub fn pack(clock: Clock, particles: &[Particle], capacity: u32, units: Units) -> State {
    let mut all = particles.to_vec();
    all.resize(capacity as usize, Particle::default());
    State::new(join(clock.step), clock.time(units))
        .with(PARTICLES, &all)
        .with(CLOCK, &[Clock { dt: 0.0, ..clock }])
        .with(COUNT, &[particles.len() as u32])
}

pub fn with_spares(state: &State) -> &[Particle] {
    state.array(PARTICLES)
}

pub fn particles(state: &State) -> &[Particle] {
    let (all, count) = (with_spares(state), state.array::<u32>(COUNT).first());
    count.and_then(|&count| all.get(..count as usize)).unwrap_or_default()
}
