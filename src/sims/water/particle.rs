//! A particle, as the state stores it and as the sums over neighbours read it.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Particle {
    pub position: Vec3,
    /// `e = density / rest density - 1`. Unlike the density, it keeps its digits in `f32`.
    pub compression: f32,
    pub velocity: Vec3,
    /// The particle's index in a saved state. Steppers sort particles by cell, so it travels with them.
    pub id: u32,
}

/// A water or boundary particle as its neighbours see it during one pass on the CPU.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Neighbour {
    pub position: Vec3,
    pub compression: f32,
    pub velocity: Vec3,
    /// What the pass would otherwise compute for every pair: the relative volume in the momentum equation, and the
    /// excess compression in the continuity equation.
    pub precomputed: f32,
}
