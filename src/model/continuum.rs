//! Particles that are drawn as one continuous substance: a liquid in a tank, or matter in space.

use glam::Vec3;

use super::frame::Values;
use super::param::choice;

choice! {
    /// What a liquid looks like.
    pub enum LiquidKind { Water = "water", Honey = "honey" }
}

/// A liquid that the description's bounds hold. The frame's first field is its speed, and the top of that field's range
/// is the speed at which it foams most.
#[derive(Clone)]
pub struct Liquid {
    pub kind: LiquidKind,
    /// The distance between particles, in metres.
    pub spacing: f32,
    /// Four floats for each particle: its velocity in m/s, and one that is not read.
    pub velocities: Values,
    /// The downward acceleration of spray, in m/s².
    pub gravity: f32,
    /// The simulated time in seconds, by which foam moves and ages.
    pub time: f64,
}

#[cfg(test)]
impl Liquid {
    /// `count` particles of water on Earth that do not move.
    pub fn at_rest(count: usize, spacing: f32) -> Self {
        Self { kind: LiquidKind::Water, spacing, velocities: vec![0.0; 4 * count].into(), gravity: 9.81, time: 0.0 }
    }
}

/// Matter in space: a body where it is dense, and a glowing gas where it is thin.
///
/// Each point's fourth float is the distance to its neighbours as a multiple of `spacing`. A categorical field that
/// colours matter has at most three categories.
#[derive(Clone, Copy)]
pub struct Matter {
    pub kind: MatterKind,
    /// The distance between points at the typical density.
    pub spacing: f32,
    /// Points that are further apart than this many spacings turn into gas.
    pub max_body_size: f32,
    /// A body is continuous within this distance of the origin along each axis. Beyond that, all matter is gas.
    pub reach: Vec3,
    /// What lies beyond this corner on every axis is cut away.
    pub cut_corner: Vec3,
}

/// What matter looks like in the natural look. Each `usize` is an index into the description's fields.
#[derive(Clone, Copy)]
pub enum MatterKind {
    /// It has no natural look, and is not seen against stars.
    Abstract,
    /// A gas that shines, from red to white over the range of its temperature.
    Star { temperature: usize },
    /// Lit by a sun, and glowing by its temperature in kelvin.
    Planet {
        temperature: usize,
        /// 0 for metal, 1 for rock and 2 for the shell.
        material: usize,
        /// 0 where it is solid.
        phase: usize,
        /// Whether the shell is water or ice, rather than rock.
        has_ocean: bool,
    },
}

/// Whether the cut with this `corner` removes `point`.
pub fn is_cut_away(point: Vec3, corner: Vec3) -> bool {
    point.cmpgt(corner).all()
}
