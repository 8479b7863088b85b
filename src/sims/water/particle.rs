//! A particle, as the state stores it and as the sums over neighbours read it.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// The position of a particle that is not in use. No search finds it, and no camera sees it.
pub const NOWHERE: Vec3 = Vec3::splat(-1e6);

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Particle {
    pub position: Vec3,
    /// `e = density / rest density - 1`. Unlike the density, it keeps its digits in `f32`.
    pub compression: f32,
    pub velocity: Vec3,
    /// What orders a saved state. The water at the start is numbered from 0, and inlets give out higher numbers.
    pub id: u32,
}

/// A water or boundary particle as its neighbours see it during one pass on the CPU.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Neighbour {
    pub position: Vec3,
    pub compression: f32,
    pub velocity: Vec3,
    /// A water particle's relative volume before the kick, and its rate of density diffusion after it.
    /// For a boundary particle, its volume over a water particle's.
    pub precomputed: f32,
}
