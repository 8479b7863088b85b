//! Cuts a solid into the cubes of the lattice, which give its boundary particles and its mass.
//!
//! A cube that the surface cuts counts by the fraction of it that is solid, and stands at the centre of that part. So a
//! solid displaces its true volume wherever it lies on the lattice. Whole cubes alone would be up to a fifth out.

use glam::{IVec3, UVec3, Vec3};

use super::baking::BOUNDARY_THICKNESS;
use crate::geometry::DistanceField;
use crate::sims::water::lattice::sites_in_box;

/// A cut cube is looked at in this many slices along each axis.
const SLICES: u32 = 4;
/// The surface cannot cut a cube whose centre is further from it than this many spacings.
const HALF_DIAGONAL: f32 = 0.87;
/// A cube with less solid in it than this fraction counts as empty.
const MIN_FRACTION: f32 = 0.02;

/// The solid part of one cube of the lattice.
#[derive(Clone, Copy)]
pub struct Piece {
    pub centre: Vec3,
    /// Its volume over the cube's.
    pub fraction: f32,
    /// How many spacings the cube's centre lies under the surface.
    pub depth: f32,
}

impl Piece {
    /// Whether water can come within reach of the piece, so that it needs a boundary particle.
    pub fn is_boundary(&self) -> bool {
        self.depth <= BOUNDARY_THICKNESS
    }
}

/// The pieces of the solid of `field` in the cubes between two corners, which may lie outside the tank.
pub fn pieces(field: &DistanceField, [low, high]: [Vec3; 2], spacing: f32) -> impl Iterator<Item = Piece> {
    let first = (low / spacing).round().as_ivec3();
    let counts = ((high / spacing).round().as_ivec3() - first).max(IVec3::ZERO).as_uvec3();
    let centres =
        sites_in_box(UVec3::ZERO, counts).map(move |site| ((first + site.as_ivec3()).as_vec3() + 0.5) * spacing);
    centres.filter_map(move |centre| piece_at(field, centre, spacing))
}

fn piece_at(field: &DistanceField, centre: Vec3, spacing: f32) -> Option<Piece> {
    let depth = -field.distance(centre) / spacing;
    if depth.abs() > HALF_DIAGONAL {
        return (depth > 0.0).then_some(Piece { centre, fraction: 1.0, depth });
    }

    let slice = spacing / SLICES as f32;
    let mut solid = 0.0;
    let mut moment = Vec3::ZERO;
    for part in sites_in_box(UVec3::ZERO, UVec3::splat(SLICES)) {
        let offset = (part.as_vec3() + 0.5) * slice - spacing / 2.0;
        let fraction = (0.5 - field.distance(centre + offset) / slice).clamp(0.0, 1.0);
        solid += fraction;
        moment += fraction * offset;
    }
    let fraction = solid / SLICES.pow(3) as f32;
    (fraction >= MIN_FRACTION).then(|| Piece { centre: centre + moment / solid, fraction, depth })
}
