//! The inside of a closed mesh, as the cells of a grid that its surface has cut.
//!
//! 1. [`ClosedMesh`] checks that the mesh has no holes, and winds its triangles alike.
//! 2. [`Solid`] takes the union of its shells, which may touch, overlap or hold cavities.
//! 3. [`CutCells`] clips that union's surface to a [`Grid`]. Each connected piece of a cell becomes a node, with its
//!    exact volume, its exact open area towards each neighbour, and its share of the surface.
//!
//! Lengths are those of a mesh within the unit ball.

mod cell;
mod closed_mesh;
mod cut_cells;
mod grid;
mod outline;
#[cfg(test)]
mod tests;
mod triangle_tree;
mod union;

pub use closed_mesh::ClosedMesh;
pub use cut_cells::{CutCells, Link};
pub use grid::Grid;
pub use union::{Patch, Solid};

/// Surfaces that are closer than this touch. It is a few times what rounding a file's coordinates to `f32` leaves.
const CONTACT_TOLERANCE: f64 = 3e-6;
