//! Bakes a mesh into a distance field as fine as the lattice needs.

use anyhow::{Result, ensure};
use glam::Vec3;

use super::Context;
use super::placed::SolidMesh;
use crate::geometry::{DistanceField, Faces};
use crate::memory::check_headroom;
use crate::model::{Cancelled, format_number};
use crate::sims::water::lattice::{Lattice, Resolution};

/// Boundary particles fill this many spacings under the surface: a little more than the kernel reaches.
pub const BOUNDARY_THICKNESS: f32 = 3.0;
/// A distance field reaches this many spacings beyond its mesh.
pub const FIELD_PADDING: f32 = BOUNDARY_THICKNESS + 1.0;
/// A field has two cells to a spacing, or down to one where that would make more nodes than this.
const TARGET_NODES: f32 = 2e6;
const MAX_NODES: f32 = 2e8;
/// The memory that a node of a distance field takes at the peak of baking.
const BYTES_PER_NODE: f64 = 16.0;

/// The corners of the field of a mesh that lies between these corners.
pub fn padded([low, high]: [Vec3; 2], lattice: &Lattice) -> [Vec3; 2] {
    let padding = FIELD_PADDING * lattice.spacing as f32;
    [low - padding, high + padding]
}

impl SolidMesh {
    pub fn extent(&self) -> [Vec3; 2] {
        self.mesh.bounding_box().map(|corner| corner.as_vec3())
    }

    /// The corners of the field of the part of this mesh that is in the tank. `None` if no part is near it.
    pub fn extent_in_tank(&self, lattice: &Lattice) -> Option<[Vec3; 2]> {
        let [low, high] = self.extent();
        let [low, high] = padded([low.max(Vec3::ZERO), high.min(lattice.tank_size())], lattice);
        low.cmplt(high).all().then_some([low, high])
    }

    /// The field between two corners. Thin parts get `half_thickness` spacings of solid on each side.
    pub fn bake(&self, context: &Context, [low, high]: [Vec3; 2], half_thickness: f32) -> Result<DistanceField> {
        let spacing = context.lattice.spacing as f32;
        let volume = (high - low).element_product();
        let cell_size = libm::cbrtf(volume / TARGET_NODES).clamp(spacing / 2.0, spacing);
        let nodes = volume / (cell_size * cell_size * cell_size);
        let advice = format!("{} or shrink them", Resolution::of(context.scene).advice_to_coarsen());
        ensure!(nodes <= MAX_NODES, "the obstacles are too large for particles this small; {advice}");
        check_headroom("the obstacles' distance field", f64::from(nodes) * BYTES_PER_NODE, &advice)?;

        context.task.begin("Baking the obstacle")?;
        let faces = Faces { triangles: &self.mesh.triangle_corners(), is_shell: &self.is_shell };
        let is_cancelled = || context.task.is_cancelled();
        Ok(DistanceField::bake(faces, [low, high], cell_size, half_thickness * spacing, &is_cancelled)
            .ok_or(Cancelled)?)
    }

    /// The field of a hollow shell that is thickened only inwards, so that it displaces what its mesh does.
    pub fn bake_hull(self, context: &Context, extent: [Vec3; 2]) -> Result<DistanceField> {
        let walls = self.bake(context, extent, 2.0)?;
        let mut field = Self { is_shell: vec![false; self.is_shell.len()], ..self }.bake(context, extent, 1.0)?;
        for (distance, to_walls) in field.distances.iter_mut().zip(walls.distances) {
            *distance = distance.max(to_walls);
        }
        Ok(DistanceField { has_hollows: walls.has_hollows, ..field })
    }
}

/// The warning for a `field` that is not quite the shape of its mesh, which is that of `what`.
pub fn thickening_warning(field: &DistanceField, what: &str, lattice: &Lattice) -> Option<String> {
    let thickness = format_number((2.0 * lattice.spacing as f32).into());
    if field.has_hollows {
        return Some(format!(
            "the surface of {what} has an opening, so it is a hollow shell with walls {thickness} m thick; \
             to fill it, set its body or obstacle_body to \"solid\", or to \"terrain\" for all that lies under it"
        ));
    }
    field.is_thickened.then(|| format!("thin parts of {what} were thickened by {thickness} m, two spacings"))
}
