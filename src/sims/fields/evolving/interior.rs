//! The rows of a field that fills a solid.
//!
//! Its unknowns are the nodes of the solid's cut cells. The rows of the vertices come first, as for any field, but only
//! show what the nodes give there.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::linear_form::LinearForm;
use super::section::SectionCache;
use crate::geometry::solid::CutCells;

/// Gives the field at a point, in mesh coordinates, that lies in a node. Its terms count rows.
pub type Reconstruction = Arc<dyn Fn(u32, DVec3) -> LinearForm + Send + Sync>;

pub struct Interior {
    pub cells: Arc<CutCells>,
    /// The row of the first node. It starts a slice, and the rows from the last vertex up to it repeat the first vertex.
    pub first_row: usize,
    /// Where each row lies, in world coordinates.
    pub positions: Vec<Vec3>,
    pub reconstruction: Reconstruction,
    pub sections: SectionCache,
}
