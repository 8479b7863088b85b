//! The `[layout]` of a heat scene: the ambient temperature, and the regions that are held at a fixed temperature.

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;

use crate::geometry::{Region, RepairedMesh};
use crate::model::Scene;

const MAX_TEMPERATURE: f64 = 1e20;
/// A region reaches this much further, in the model's radii, so that rounding leaves out no vertex on its border.
const REGION_MARGIN: f64 = 1e-6;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Layout {
    /// The temperature wherever nothing else gives one.
    pub ambient: f64,
    held: Vec<HeldRegion>,
}

/// A region with a fixed temperature: a ball, a box or a list of vertices, in the file's own units and vertex numbers.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HeldRegion {
    temperature: f64,
    centre: Option<[f64; 3]>,
    radius: Option<f64>,
    min: Option<[f64; 3]>,
    max: Option<[f64; 3]>,
    #[serde(default)]
    vertices: Vec<usize>,
}

impl Layout {
    /// Reads the layout of `scene`, and checks it against the mesh as it is before refining.
    pub fn read(scene: &Scene, repaired: &RepairedMesh) -> Result<Self> {
        let layout: Self = scene.read_layout()?;
        ensure!(layout.ambient.abs() <= MAX_TEMPERATURE, "{}: ambient must be within {MAX_TEMPERATURE:e}", scene.name);
        for (held, number) in layout.held.iter().zip(1..) {
            held.check(repaired).map_err(|problem| anyhow!("{}: held region {number} {problem}", scene.name))?;
        }
        Ok(layout)
    }

    /// The balls and boxes, in the mesh's coordinates.
    pub fn regions(&self, repaired: &RepairedMesh) -> Vec<Region> {
        self.held.iter().filter_map(|held| held.region(repaired, REGION_MARGIN)).collect()
    }

    pub fn lists_vertices(&self) -> bool {
        self.held.iter().any(|held| !held.vertices.is_empty())
    }

    /// Each held vertex of the mesh, with its temperature. A later region covers an earlier one.
    pub fn held_vertices(&self, scene: &Scene, repaired: &RepairedMesh) -> Result<Vec<(usize, f64)>> {
        let mut vertices = Vec::new();
        for (held, number) in self.held.iter().zip(1..) {
            let members = held.members(repaired);
            if members.is_empty() {
                let [low, high] = repaired.mesh.bounding_box().map(|corner| repaired.centre + repaired.scale * corner);
                bail!(
                    "{}: held region {number} holds no vertex. The model spans {low:.6} to {high:.6} in the file's \
                     own units; a region between vertices needs a mesh, and refine=true",
                    scene.name
                );
            }
            vertices.extend(members.into_iter().map(|vertex| (vertex, held.temperature)));
        }
        Ok(vertices)
    }
}

impl HeldRegion {
    /// Fails with the end of a sentence that begins with the region's name.
    fn check(&self, repaired: &RepairedMesh) -> Result<()> {
        let vertex_count = repaired.vertex_of_file.len();
        match (self.centre, self.radius, self.min, self.max, self.vertices.as_slice()) {
            (Some(centre), Some(radius), None, None, []) => {
                ensure!(
                    radius >= 0.0 && centre.iter().all(|part| part.is_finite()),
                    "needs a centre, and a radius from 0"
                );
            }
            (None, None, Some(min), Some(max), []) => {
                ensure!(min.iter().zip(max).all(|(min, max)| *min <= max), "needs min at or below max on every axis");
            }
            (None, None, None, None, listed @ [_, ..]) => {
                if let Some(invalid) = listed.iter().find(|&&number| number >= vertex_count) {
                    bail!("names vertex {invalid}, but the mesh has vertices 0 to {}", vertex_count - 1);
                }
            }
            _ => bail!("needs one of: centre and radius, min and max, or vertices"),
        }
        ensure!(self.temperature.abs() <= MAX_TEMPERATURE, "needs a temperature within {MAX_TEMPERATURE:e}");
        Ok(())
    }

    /// The ball or box in mesh coordinates, grown by `margin`. `None` for a list of vertices.
    fn region(&self, repaired: &RepairedMesh, margin: f64) -> Option<Region> {
        let ball = self.centre.zip(self.radius).map(|(centre, radius)| Region::Ball { centre: centre.into(), radius });
        let aligned_box = self.min.zip(self.max).map(|(min, max)| Region::Box { min: min.into(), max: max.into() });
        Some(ball.or(aligned_box)?.rescaled(repaired.centre, repaired.scale, margin))
    }

    /// The mesh's vertices in the region.
    /// For a list, those include the ones that refinement has added between listed ones.
    fn members(&self, repaired: &RepairedMesh) -> Vec<usize> {
        let vertices = 0..repaired.mesh.positions.len();
        // Twice the margin takes in the vertices that refining has put on the border.
        if let Some(region) = self.region(repaired, 2.0 * REGION_MARGIN) {
            return vertices.filter(|&vertex| region.contains(repaired.mesh.positions[vertex])).collect();
        }

        // An indicator of the listed vertices interpolates to exactly 1 only between them.
        let file_vertex_count =
            self.vertices.iter().map(|number| number + 1).fold(repaired.file_vertex_count, usize::max);
        let mut indicator = vec![f64::NAN; file_vertex_count];
        for &number in &self.vertices {
            indicator[number] = 1.0;
        }
        let interpolated = repaired.interpolate_file_values(&indicator, 0.0);
        vertices.filter(|&vertex| interpolated[vertex] == 1.0).collect()
    }
}
