//! Draws one nucleus: the surface where its density has fallen to half, and two cuts through its inside. The nucleus's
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
/// The number of directions from one pole to the other.
const LATITUDES: usize = 49;
/// The vertices in each direction, for each of the three patches: round the skin, and outwards on each cut.
const PATCH_WIDTH: usize = 49;
pub const VERTEX_COUNT: usize = 3 * LATITUDES * PATCH_WIDTH;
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

/// The triangles over the vertices of a [`Shape`].
pub fn triangles() -> Vec<[u32; 3]> {
    let mut triangles = Vec::new();
    for patch in 0..3 {
        for latitude in 0..LATITUDES - 1 {
            for column in 0..PATCH_WIDTH - 1 {
                let corner = ((patch * LATITUDES + latitude) * PATCH_WIDTH + column) as u32;
                let below = corner + PATCH_WIDTH as u32;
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
        let spacing = PI / (LATITUDES - 1) as f64;
        // One more point beyond each pole gives the tangents there.
        let points: Vec<DVec2> =
            (-1..=LATITUDES as i32).map(|latitude| self.surface_point(f64::from(latitude) * spacing, level)).collect();
        points.windows(3).map(|near| (near[1], -(near[2] - near[0]).perp().normalize_or(DVec2::X))).collect()
    }

    /// The position, the normal and the fields of each of the vertices with these `indices`.
    pub fn vertices(&self, cut: Cut, indices: impl Iterator<Item = usize>) -> Vec<(DVec3, DVec3, FieldValues)> {
        // The angles round the axis at which the skin starts and ends. They run from y towards z.
        let [start, end] = match cut {
            Cut::None => [0.0, TAU],
            Cut::Wedge => [FRAC_PI_2, TAU],
            Cut::Half => [FRAC_PI_2, 3.0 * FRAC_PI_2],
        };
        let turned = |point: DVec2, angle: f64| DVec3::new(point.x, point.y * angle.cos(), point.y * angle.sin());
        let outline = self.outline();
        let vertex = |index: usize| {
            let (edge, edge_normal) = outline[index / PATCH_WIDTH % LATITUDES];
            let fraction = (index % PATCH_WIDTH) as f64 / (PATCH_WIDTH - 1) as f64;
            let (point, angle, normal) = match index / (LATITUDES * PATCH_WIDTH) {
                0 => {
                    let angle = start + fraction * (end - start);
                    (edge, angle, turned(edge_normal, angle))
                }
                1 => (fraction * edge, start, turned(DVec2::Y, start - FRAC_PI_2)),
                _ => ((1.0 - fraction) * edge, end, turned(DVec2::Y, end + FRAC_PI_2)),
            };
            let here = self.densities_at(point).as_vec2();
            (turned(point, angle), normal, [here.element_sum(), here.x, here.y])
        };
        indices.map(vertex).collect()
    }

    pub fn frame(&self, cut: Cut) -> Frame {
        let vertices = self.vertices(cut, 0..VERTEX_COUNT);
        let mut triangles = triangles();
        if cut == Cut::None {
            triangles.truncate(triangles.len() / 3);
        }
        let mesh = Mesh { positions: vertices.iter().map(|vertex| vertex.0).collect(), triangles };
        let normals = mesh.triangles.as_flattened().iter().map(|&vertex| vertices[vertex as usize].1.as_vec3());
        let field = |field: usize| Vec::from_iter(vertices.iter().map(|vertex| vertex.2[field])).into();
        Frame {
            objects: vec![Object::surface(&Arc::new(Surface::with_normals(&mesh, normals)))],
            fields: (0..1 + SPECIES_COUNT).map(field).collect(),
            ..Frame::default()
        }
    }
}
