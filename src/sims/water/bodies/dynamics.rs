//! One step of a body: the kick from its loads and the drift, or its prescribed motion.

use std::ops::Add;

use glam::{Mat3, Quat, Vec3};

use super::{Body, BodyKind, BodySpec, BodyState};
use crate::sims::water::clock::phase_after;
use crate::sims::water::constants::Constants;
use crate::sims::water::motion::BodyForces;

/// The force that is drawn is a mean over about the time that sound takes to cross the water's depth this many times.
const SMOOTHING_CROSSINGS: f32 = 6.0;
/// The rate at which a body that is held closes the gap to the pointer, per second.
const GRIP_RATE: f32 = 15.0;
/// A held body takes up the velocity that it needs this many times faster than that, which damps it critically.
const GRIP_DAMPING: f32 = 4.0;

#[cfg(test)]
pub const SHARED_CONSTANTS: [(&str, f32); 3] =
    [("SMOOTHING_CROSSINGS", SMOOTHING_CROSSINGS), ("GRIP_RATE", GRIP_RATE), ("GRIP_DAMPING", GRIP_DAMPING)];

/// A force, and a torque about a body's centre.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub force: Vec3,
    pub torque: Vec3,
}

impl Load {
    /// The load of a `force` that acts at `arm` from the centre.
    #[inline(always)]
    pub fn at(arm: Vec3, force: Vec3) -> Self {
        Self { force, torque: arm.cross(force) }
    }
}

impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { force: self.force + other.force, torque: self.torque + other.torque }
    }
}

/// The step that is being taken.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub constants: &'a Constants,
    pub body_forces: &'a BodyForces,
    pub dt: f32,
    pub ticks: u32,
    /// The seconds from the run's start to the step's end.
    pub end_time: f32,
    /// Whether the step ends with new anchors.
    pub is_anchoring: bool,
}

impl BodySpec {
    /// A free body's inertia at `orientation`.
    fn inertia_at(&self, orientation: Quat) -> Mat3 {
        let rotation = Mat3::from_quat(orientation);
        rotation * Mat3::from(self.inertia) * rotation.transpose()
    }

    /// What turns a free body's angular momentum into its angular velocity, about the axes that it is free in.
    pub(super) fn inverse_inertia_at(&self, orientation: Quat) -> Mat3 {
        let free = Mat3::from_diagonal(self.free_rotation);
        // The scale keeps the determinant within the range of `f32`.
        let scale = (self.mass * self.radius * self.radius).recip();
        let limited =
            free * self.inertia_at(orientation) * free * scale + Mat3::from_diagonal(1.0 - self.free_rotation);
        free * limited.inverse() * free * scale
    }
}

impl Body {
    /// Sets the state at the start: the prescribed one, or for a free body these velocities.
    pub fn launch(&mut self, velocity: Vec3, angular_velocity: Vec3) {
        self.start = if self.is_free() {
            let angular_momentum = self.spec.inertia_at(Quat::IDENTITY) * angular_velocity;
            BodyState { velocity, angular_velocity, angular_momentum, ..self.start }
        } else {
            self.follow_motion(self.start, 0.0)
        };
    }

    /// The state after `step`, under the loads of the `water` and of `contacts`. `index` is the body's own.
    pub fn advance(&self, index: usize, state: BodyState, water: Load, contacts: Load, step: &Step) -> BodyState {
        let constants = step.constants;
        let smoothing = step.dt * constants.sound_speed / (SMOOTHING_CROSSINGS * constants.water_depth);
        let state = BodyState {
            force: water.force,
            torque: water.torque.extend(0.0),
            mean_force: state.mean_force.lerp(water.force.extend(0.0), smoothing.min(1.0)),
            ..state
        };

        if self.is_free() {
            self.kick_and_drift(state, water + contacts, step)
        } else if self.spec.kind == BodyKind::Prescribed as u32 {
            let phase = phase_after(state.phase, step.ticks, self.spec.motion.phase_per_tick);
            self.follow_motion(BodyState { phase, ..state }, step.end_time)
        } else if self.spec.kind == BodyKind::Inlet as u32 {
            constants.inlets[index - constants.first_inlet as usize].advance(state, self.spec.start_centre, step)
        } else {
            state
        }
    }

    fn kick_and_drift(&self, mut state: BodyState, load: Load, step: &Step) -> BodyState {
        let spec = &self.spec;
        let dt = step.dt;
        let of_frame = step.body_forces.acceleration(state.centre - step.constants.tank_size / 2.0, state.velocity);
        let euler_torque = spec.inertia_at(state.orientation) * (-step.body_forces.angular_acceleration * Vec3::Z);
        state.velocity += dt * spec.free_translation * (load.force / spec.mass + of_frame);
        state.angular_momentum += dt * spec.free_rotation * (load.torque + euler_torque);

        if state.grip_seconds > 0.0 {
            // The pointer also has to move the water that the body pushes aside.
            let pull = (dt * GRIP_DAMPING * GRIP_RATE * (1.0 + spec.volume / spec.mass)).min(0.5);
            let wanted = state.grip_velocity.truncate() + GRIP_RATE * (state.grip_target.truncate() - state.centre);
            let wanted = wanted.clamp_length_max(step.constants.max_tool_speed());
            state.velocity += pull * spec.free_translation * (wanted - state.velocity);
            state.angular_momentum *= 1.0 - dt * GRIP_RATE;
            state.grip_target += dt * state.grip_velocity;
            state.grip_seconds -= dt;
        }

        state.angular_velocity = spec.inverse_inertia_at(state.orientation) * state.angular_momentum;
        state.centre += dt * state.velocity;
        let turn = Quat::from_vec4((dt / 2.0 * state.angular_velocity).extend(1.0));
        state.orientation = (turn * state.orientation).normalize();
        state
    }
}
