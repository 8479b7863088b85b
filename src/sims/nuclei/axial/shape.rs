//! Draws one nucleus: the surface where its density has fallen to half, and any cut through its inside. The nucleus's
//! axis lies along x.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::grid::{Grid, Lengths};
use super::oscillator::Node;
use super::problem::Densities;
use crate::geometry::Mesh;
use crate::model::shared_params::Cut;
use crate::model::{Frame, Object, Surface};
use crate::numerics::roots::bisect;
use crate::sims::nuclei::nuclide::{NEUTRONS, PROTONS, SPECIES_COUNT};

/// The density at the surface, per fm³. It is half of nuclear matter's, or of the nucleus's highest if that is lower.
const SURFACE_DENSITY: f64 = 0.08;
/// The shape is made of this many patches, each a grid of vertices.
const PATCHES: usize = 6;
/// The rows of a patch. They run from a pole to the equator, or the other way.
const ROWS: usize = 33;
const COLUMNS: usize = 49;
pub const VERTEX_COUNT: usize = PATCHES * ROWS * COLUMNS;
/// The density is interpolated through this many nodes along each axis of the grid.
const STENCIL: usize = 6;
/// The fields are the total density, and that of each species.
pub type FieldValues = [f32; 1 + SPECIES_COUNT];

/// A nucleus's densities between the points of the grid.
pub struct Shape<'a> {
    grid: &'a Grid,
    densities: &'a Densities,
    lengths: Lengths,
}

/// The index of each node nearest to `position`, with its weight in Lagrange's interpolation of an even function.
fn stencil(nodes: &[Node], position: f64) -> [(usize, f64); STENCIL] {
    // Negative indices stand for the nodes' mirror images.
    let node = |index: isize| {
        let mirrored = if index < 0 { -1 - index } else { index } as usize;
        (mirrored, nodes[mirrored].position.copysign(index as f64))
    };
    let above = nodes.partition_point(|node| node.position < position).min(nodes.len() - STENCIL / 2);
    let near: [(usize, f64); STENCIL] =
        std::array::from_fn(|offset| node((above + offset) as isize - STENCIL as isize / 2));
    near.map(|(index, own)| {
        let others = near.iter().filter(|(_, other)| *other != own);
        (index, others.map(|(_, other)| (position - other) / (own - other)).product())
    })
}

/// A part of the drawn shape. Its angles are round the axis, from y towards z. `half` is 0 for x > 0, and 1 for x < 0.
#[derive(Clone, Copy)]
enum Patch {
    /// The surface between two angles.
    Skin { half: usize, angles: [f64; 2] },
    /// A cut along the axis, which faces the larger angles or the smaller.
    Face { half: usize, angle: f64, faces_forwards: bool },
    /// A cut across the axis at x = 0, between two angles.
    Disc { angles: [f64; 2] },
}

fn patches(cut: Cut) -> [Patch; PATCHES] {
    let skin = |half, angles| Patch::Skin { half, angles };
    let face = |half, angle, faces_forwards| Patch::Face { half, angle, faces_forwards };
    match cut {
        Cut::None => {
            std::array::from_fn(|patch| skin(patch / 3, [0, 1].map(|end| (patch % 3 + end) as f64 * TAU / 3.0)))
        }
        // One octant is gone, which leaves most of the outline.
        Cut::Wedge => [
            skin(0, [FRAC_PI_2, TAU]),
            skin(1, [0.0, FRAC_PI_2]),
            skin(1, [FRAC_PI_2, TAU]),
            face(0, FRAC_PI_2, false),
            face(0, TAU, true),
            Patch::Disc { angles: [0.0, FRAC_PI_2] },
        ],
        Cut::Half => [
            skin(0, [PI, TAU]),
            skin(1, [PI, TAU]),
            face(0, PI, false),
            face(1, PI, false),
            face(0, TAU, true),
            face(1, TAU, true),
        ],
    }
}

/// The triangles over the vertices of a [`Shape`].
pub fn triangles() -> Vec<[u32; 3]> {
    let mut triangles = Vec::new();
    for patch in 0..PATCHES {
        for row in 0..ROWS - 1 {
            for column in 0..COLUMNS - 1 {
                let corner = ((patch * ROWS + row) * COLUMNS + column) as u32;
                let below = corner + COLUMNS as u32;
                triangles.extend([[corner, below, corner + 1], [corner + 1, below, below + 1]]);
            }
        }
    }
    triangles
}

impl<'a> Shape<'a> {
    pub fn new(grid: &'a Grid, densities: &'a Densities, lengths: Lengths) -> Self {
        Self { grid, densities, lengths }
    }

    /// The densities of the neutrons and of the protons, at a `point` in fm along the axis and away from it.
    pub fn densities_at(&self, point: DVec2) -> DVec2 {
        let Grid { heights, radii, .. } = self.grid;
        let height = point.x.abs() / self.lengths.along;
        let radius = point.y.abs() / self.lengths.across;
        if height > heights[heights.len() - 1].position || radius > radii[radii.len() - 1].position {
            return DVec2::ZERO;
        }

        let across = stencil(radii, radius);
        let mut sum = DVec2::ZERO;
        for (row, row_weight) in stencil(heights, height) {
            for (column, column_weight) in across {
                let of = |species| self.densities.of(species)[row * radii.len() + column].density;
                sum += row_weight * column_weight * DVec2::new(of(NEUTRONS), of(PROTONS));
            }
        }
        sum.max(DVec2::ZERO)
    }

    /// The outermost point of the surface in the direction `angle` from the axis.
    fn surface_point(&self, angle: f64, level: f64) -> DVec2 {
        const MAX_RADIUS: f64 = 20.0;
        const SEARCH_STEP: f64 = 0.5;
        const HALVINGS: usize = 12;
        let direction = DVec2::from_angle(angle);
        let is_outside = |radius: f64| self.densities_at(radius * direction).element_sum() < level;
        let mut inner = MAX_RADIUS;
        while inner > 0.0 && is_outside(inner) {
            inner -= SEARCH_STEP;
        }
        bisect([inner, inner + SEARCH_STEP], HALVINGS, f64::midpoint, is_outside)[0] * direction
    }

    /// The surface from one pole to the other, and the normal at each of those points.
    fn outline(&self) -> Vec<(DVec2, DVec2)> {
        let sums = self.densities.of(NEUTRONS).iter().zip(self.densities.of(PROTONS));
        let highest = sums.map(|(neutrons, protons)| neutrons.density + protons.density).fold(0.0, f64::max);
        let level = SURFACE_DENSITY.min(highest / 2.0);
        let spacing = FRAC_PI_2 / (ROWS - 1) as f64;
        // One more point beyond each pole gives the tangents there.
        let points: Vec<DVec2> =
            (-1..2 * ROWS as i32).map(|latitude| self.surface_point(f64::from(latitude) * spacing, level)).collect();
        points.windows(3).map(|near| (near[1], -(near[2] - near[0]).perp().normalize_or(DVec2::X))).collect()
    }

    /// The position, the normal and the fields of each of the vertices with these `indices`.
    pub fn vertices(&self, cut: Cut, indices: impl Iterator<Item = usize>) -> Vec<(DVec3, DVec3, FieldValues)> {
        let turned = |point: DVec2, angle: f64| DVec3::new(point.x, point.y * angle.cos(), point.y * angle.sin());
        let patches = patches(cut);
        let outline = self.outline();
        let vertex = |index: usize| {
            let row = index / COLUMNS % ROWS;
            let fraction = (index % COLUMNS) as f64 / (COLUMNS - 1) as f64;
            let between = |[start, end]: [f64; 2]| start + fraction * (end - start);
            let (point, angle, normal) = match patches[index / (ROWS * COLUMNS)] {
                Patch::Skin { half, angles } => {
                    let (edge, normal) = outline[half * (ROWS - 1) + row];
                    (edge, between(angles), turned(normal, between(angles)))
                }
                Patch::Face { half, angle, faces_forwards } => {
                    let (edge, _) = outline[half * (ROWS - 1) + row];
                    let (reach, turn) =
                        if faces_forwards { (1.0 - fraction, FRAC_PI_2) } else { (fraction, -FRAC_PI_2) };
                    (reach * edge, angle, turned(DVec2::Y, angle + turn))
                }
                Patch::Disc { angles } => {
                    let (equator, _) = outline[ROWS - 1];
                    (row as f64 / (ROWS - 1) as f64 * equator, between(angles), DVec3::X)
                }
            };
            let here = self.densities_at(point).as_vec2();
            (turned(point, angle), normal, [here.element_sum(), here.x, here.y])
        };
        indices.map(vertex).collect()
    }

    pub fn frame(&self, cut: Cut) -> Frame {
        let vertices = self.vertices(cut, 0..VERTEX_COUNT);
        let mesh = Mesh { positions: vertices.iter().map(|vertex| vertex.0).collect(), triangles: triangles() };
        let normals = mesh.triangles.as_flattened().iter().map(|&vertex| vertices[vertex as usize].1.as_vec3());
        let field = |field: usize| Vec::from_iter(vertices.iter().map(|vertex| vertex.2[field])).into();
        Frame {
            objects: vec![Object::surface(&Arc::new(Surface::with_normals(&mesh, normals)))],
            fields: (0..1 + SPECIES_COUNT).map(field).collect(),
            ..Frame::default()
        }
    }
}
