//! The device's record of time and of the step in progress, which `water/tick.wgsl` advances.

use bytemuck::{Pod, Zeroable};
use glam::UVec2;

use crate::gpu::{join, split};
use crate::sims::water::anchors::ListAge;
use crate::sims::water::clock::{Clock, PistonClock, StepMaxima};
use crate::sims::water::constants::Constants;
use crate::sims::water::motion::BodyForces;

/// A 64-bit count is split into its low and high words. The members that [`Clock`] has are documented there.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct DeviceClock {
    pub body_forces: BodyForces,
    pub step: UVec2,
    pub ticks: UVec2,
    pub phase: u32,
    pub dt: f32,
    /// Zero once the stop time is reached or the run cannot go on; every pass then does nothing.
    pub running: u32,
    /// One if the step ends with new anchors and lists; otherwise the passes that make them do nothing.
    pub is_anchoring: u32,
    pub list_travel: f32,
    pub list_steps: u32,
    pub wave_phase: u32,
    /// The piston's x at the anchors that the step ends with.
    pub piston_anchor: f32,
    /// The piston's x at the anchors that the step begins with.
    pub listed_piston: f32,
    /// The piston's x at the start of the step.
    pub piston_x: f32,
    pub piston_velocity: f32,
    /// The water particles at the start of the step.
    pub particle_count: u32,
    /// The length of the step in ticks.
    pub step_ticks: u32,
    /// The seconds from the run's start to the step's end.
    pub end_time: f32,
    pub padding: [u32; 2],
}

impl DeviceClock {
    /// The clock with which the first lists and boundary pressures are made, before any step.
    pub fn new(clock: &Clock, constants: &Constants, particle_count: usize) -> Self {
        let walls = constants.walls_at(clock);
        Self {
            body_forces: constants.body_forces(clock.phase),
            step: split(clock.step),
            ticks: split(clock.ticks),
            phase: clock.phase,
            running: 1,
            is_anchoring: 1,
            list_travel: clock.list_age.travel,
            list_steps: clock.list_age.steps,
            wave_phase: clock.piston.phase,
            piston_anchor: clock.piston.anchor,
            listed_piston: clock.piston.anchor,
            piston_x: walls.low.x,
            piston_velocity: walls.piston_velocity,
            particle_count: particle_count as u32,
            ..Self::default()
        }
    }

    pub fn to_clock(self, maxima: StepMaxima) -> Clock {
        Clock {
            step: join(self.step),
            ticks: join(self.ticks),
            phase: self.phase,
            maxima,
            list_age: ListAge { travel: self.list_travel, steps: self.list_steps },
            piston: PistonClock { phase: self.wave_phase, anchor: self.piston_anchor },
        }
    }
}
