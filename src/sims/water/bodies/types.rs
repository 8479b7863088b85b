//! The records of a body that the CPU and the GPU share. `water/body_types.wgsl` declares the same layouts.

use bytemuck::{Pod, Zeroable};
use glam::{BVec3, Mat3, Mat4, Quat, Vec3, Vec4};

use super::prescribed::PrescribedMotion;
use crate::geometry::FieldGrid;
use crate::sims::water::particle::NOWHERE;

/// The integer that stands for a boundary particle of a whole particle's volume.
const FULL_WEIGHT: u32 = 0xffff;
const BODY_BITS: u32 = 0x1fff;
const ROOTED_SHIFT: u32 = 29;

#[derive(Clone, Copy)]
pub enum BodyKind {
    Fixed,
    Free,
    Prescribed,
    Inlet,
}

/// A 3 by 3 matrix with its columns padded as WGSL pads them.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PaddedMatrix([Vec4; 3]);

impl From<Mat3> for PaddedMatrix {
    fn from(matrix: Mat3) -> Self {
        Self([matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|column| column.extend(0.0)))
    }
}

impl From<PaddedMatrix> for Mat3 {
    fn from(PaddedMatrix([x, y, z]): PaddedMatrix) -> Self {
        Self::from_cols(x.truncate(), y.truncate(), z.truncate())
    }
}

/// All about a body that never changes. The members that index the device's arrays are set when those are uploaded.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BodySpec {
    pub field_grid: FieldGrid,
    pub motion: PrescribedMotion,
    /// A free body's inertia about its centre, before it has turned.
    pub inertia: PaddedMatrix,
    /// Where the layout puts the centre: of mass if the body moves, and otherwise of the box round it.
    pub start_centre: Vec3,
    /// No part of the body is further than this from its centre.
    pub radius: f32,
    /// One for each axis along which a free body may move, and zero for the others.
    pub free_translation: Vec3,
    pub mass: f32,
    /// One for each axis about which a free body may turn, and zero for the others.
    pub free_rotation: Vec3,
    /// The mass of the water that the body can displace.
    pub volume: f32,
    /// A [`BodyKind`].
    pub kind: u32,
    /// The body's boundary particles are the groups from this one to just before `end_group`.
    pub first_group: u32,
    pub end_group: u32,
    pub first_distance: u32,
    pub first_contact_point: u32,
    pub contact_point_count: u32,
    pub first_keyframe: u32,
    pub keyframe_count: u32,
}

impl BodySpec {
    pub fn fixed(start_centre: Vec3, radius: f32) -> Self {
        Self { start_centre, radius, kind: BodyKind::Fixed as u32, ..Self::zeroed() }
    }
}

/// All about a body that changes. It is part of the run's state.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct BodyState {
    /// The turn since the layout placed the body.
    pub orientation: Quat,
    pub centre: Vec3,
    /// The phase of a motion that repeats, which wraps once a cycle.
    pub phase: u32,
    pub velocity: Vec3,
    /// How far an inlet's buffer has moved from its place, in layers.
    pub progress: f32,
    pub angular_velocity: Vec3,
    /// The layers that an inlet has released since the start.
    pub released_layers: u32,
    pub angular_momentum: Vec3,
    /// The layers that an inlet released in the latest step.
    pub new_layers: u32,
    /// The water's force in the latest step.
    pub force: Vec3,
    /// For how much longer the pointer holds the body, in simulated seconds.
    pub grip_seconds: f32,
    /// The water's torque about the centre in the latest step, and padding.
    pub torque: Vec4,
    /// The water's force with its ringing smoothed away, for drawing, and padding.
    pub mean_force: Vec4,
    /// Where the pointer wants the centre, and padding.
    pub grip_target: Vec4,
    /// The velocity of `grip_target`, and padding.
    pub grip_velocity: Vec4,
}

impl BodyState {
    pub fn at_rest(centre: Vec3) -> Self {
        Self { orientation: Quat::IDENTITY, centre, ..Self::zeroed() }
    }

    /// Where the point is now that the layout put at `offset` from the centre.
    #[inline(always)]
    pub fn point(&self, offset: Vec3) -> Vec3 {
        self.centre + self.orientation * offset
    }

    /// The velocity of the body's point that is at `arm` from its centre.
    #[inline(always)]
    pub fn velocity_at(&self, arm: Vec3) -> Vec3 {
        self.velocity + self.angular_velocity.cross(arm)
    }

    /// An upper bound on the speed of any point of the body.
    pub fn max_speed(&self, spec: &BodySpec) -> f32 {
        self.velocity.length() + self.angular_velocity.length() * spec.radius
    }

    /// The rigid motion from where the layout put the body to where it is.
    pub fn transform(&self, spec: &BodySpec) -> Mat4 {
        Mat4::from_rotation_translation(self.orientation.normalize(), self.centre)
            * Mat4::from_translation(-spec.start_centre)
    }
}

/// A boundary particle as a part of its body.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BoundaryParticle {
    /// From the body's centre, before it has turned.
    pub offset: Vec3,
    /// From the top: a bit for each rooted axis, the body's index, and in the low half the particle's volume over a water
    /// particle's.
    body_and_weight: u32,
}

impl BoundaryParticle {
    pub fn new(body: usize, offset: Vec3, weight: f32) -> Self {
        Self { offset, body_and_weight: (body as u32) << 16 | (weight * FULL_WEIGHT as f32).round() as u32 }
    }

    /// A particle that is far outside the tank however its body turns.
    pub(super) fn padding(body: usize) -> Self {
        Self::new(body, NOWHERE, 0.0)
    }

    pub fn body(&self) -> usize {
        (self.body_and_weight >> 16 & BODY_BITS) as usize
    }

    /// The axes along which a fixed obstacle runs from this particle into the nearer wall.
    pub fn rooted_axes(&self) -> BVec3 {
        BVec3::from_array([0, 1, 2].map(|axis| self.body_and_weight >> (ROOTED_SHIFT + axis) & 1 != 0))
    }

    pub fn set_rooted_axes(&mut self, axes: BVec3) {
        self.body_and_weight |= axes.bitmask() << ROOTED_SHIFT;
    }

    pub fn weight(&self) -> f32 {
        (self.body_and_weight & FULL_WEIGHT) as f32 / FULL_WEIGHT as f32
    }
}
