//! Adaptive refinement: the longest edges are halved first, and edges within a flat face flip to stay Delaunay.
//!
//! CAD tools mesh a face with a few long triangles, which give the shape exactly and a field on it badly. Halving
//! every edge multiplies such slivers. With flips, the vertices grow only with the area and the length of the creases.
//! Edges shorten towards re-entrant corners and the borders of regions, where fields are steep, and those borders get
//! vertices of their own.

mod bisection;
mod borders;
mod corners;
mod edge;
mod resolution;
mod splitter;
#[cfg(test)]
mod tests;

use anyhow::Result;

use self::bisection::Bisection;
pub use self::borders::covers_whole_sides;
use self::borders::cut_at_border;
pub(super) use self::edge::EdgePoint;
pub use self::resolution::Resolution;
use self::splitter::Splitter;
use super::{Mesh, Progress};

/// How often the edges are cut at each region's border. A cut leaves new edges, which may cross the border in turn.
const CUTTING_ROUNDS: usize = 2;

/// Refines `mesh` to `resolution` by appending vertices, and returns where each of them lies.
///
/// It is an error if halving edges needs more than `max_added`. After an error the mesh is of no further use.
pub(super) fn refine(
    mesh: &mut Mesh,
    resolution: &Resolution,
    max_added: usize,
    progress: Progress,
) -> Result<Vec<EdgePoint>> {
    let is_coarse = resolution.is_too_coarse(mesh);
    if !is_coarse && resolution.regions.is_empty() {
        return Ok(Vec::new());
    }

    let mut splitter = Splitter::new(mesh, resolution.keeps_edges);
    if is_coarse {
        Bisection::new(&mut splitter, resolution).run(max_added, progress)?;
    }
    for &region in &resolution.regions {
        for _ in 0..CUTTING_ROUNDS {
            cut_at_border(&mut splitter, region);
        }
    }
    Ok(splitter.added_vertices)
}
