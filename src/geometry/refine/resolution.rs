//! The sizing rule of refinement: how long an edge may be at each place.

use glam::DVec3;

use crate::geometry::{Mesh, Region};

/// At a region's border, an edge is at most this fraction of [`Resolution::max_edge`].
const BORDER_EDGE_FRACTION: f64 = 0.25;
/// At a region's border, an edge is at most this fraction of the region's width.
const REGION_WIDTH_FRACTION: f64 = 0.125;
/// However small a region, edges need be no shorter than this fraction of [`Resolution::max_edge`].
const MIN_EDGE_FRACTION: f64 = 1e-3;
/// How much the limit on an edge's length grows for each unit of distance from a region.
const REGION_GRADING: f64 = 0.2;

/// How fine a problem needs its mesh, which lies within the unit ball.
#[derive(Clone, Default)]
pub struct Resolution {
    /// The limit on an edge's length, away from corners and regions.
    pub max_edge: f64,
    /// A mesh is left alone while its typical edge is within this many times the limit, and none is twice that.
    /// The typical edge is the mean, weighted by area, of the triangles' longest edges.
    pub slack: f64,
    /// Regions whose borders matter.
    pub regions: Vec<Region>,
    /// Whether the mesh's own edges stay, so that values given at its vertices are interpolated as they were.
    pub keeps_edges: bool,
}

impl Resolution {
    /// The limit on the length of the edge between two positions. It is lower near the border of a region.
    pub(super) fn edge_limit(&self, [from, to]: [DVec3; 2]) -> f64 {
        let limit_near = |region: &Region| {
            let at_border = (BORDER_EDGE_FRACTION * self.max_edge).min(REGION_WIDTH_FRACTION * region.width());
            at_border.max(MIN_EDGE_FRACTION * self.max_edge) + REGION_GRADING * region.distance(from.midpoint(to))
        };
        let bordering = self.regions.iter().filter(|region| !(region.contains(from) && region.contains(to)));
        bordering.map(limit_near).fold(self.max_edge, f64::min)
    }

    /// Whether `mesh` is too coarse. A cloud never is, since nothing can be added to it.
    pub fn is_too_coarse(&self, mesh: &Mesh) -> bool {
        let mut area_weighted_edges = 0.0;
        for &triangle in &mesh.triangles {
            let [a, b, c] = mesh.corners(triangle);
            let length_over_limit = |ends: [DVec3; 2]| ends[0].distance(ends[1]) / self.edge_limit(ends);
            if [[a, b], [b, c], [c, a]].into_iter().any(|ends| length_over_limit(ends) > 2.0 * self.slack) {
                return true;
            }
            area_weighted_edges +=
                mesh.area_vector(triangle).length() * a.distance(b).max(b.distance(c)).max(c.distance(a));
        }
        area_weighted_edges > self.slack * self.max_edge * mesh.area()
    }
}
