//! The `[layout]` of a heat scene: the ambient temperature, and the regions that are held at their own.

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;

use crate::geometry::{Mended, Region};
use crate::model::Scene;

const MAX_TEMPERATURE: f64 = 1e20;
/// A region reaches this much further, in the model's radii, so that rounding leaves out no vertex on its border.
const REGION_MARGIN: f64 = 1e-6;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Layout {
    /// The temperature wherever nothing else gives one.
    pub ambient: f64,
    held: Vec<Held>,
}

/// A ball, a box or a list of vertices, in the file's own units and numbers.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Held {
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
    pub fn read(scene: &Scene, mended: &Mended) -> Result<Self> {
        let layout: Self = scene.read_layout()?;
        ensure!(layout.ambient.abs() <= MAX_TEMPERATURE, "{}: ambient must be within {MAX_TEMPERATURE:e}", scene.name);
        for (held, number) in layout.held.iter().zip(1..) {
            held.check(mended).map_err(|problem| anyhow!("{}: held region {number} {problem}", scene.name))?;
        }
        Ok(layout)
    }

    /// The balls and boxes, in the mesh's coordinates.
    pub fn regions(&self, mended: &Mended) -> Vec<Region> {
        self.held.iter().filter_map(|held| held.region(mended, REGION_MARGIN)).collect()
    }

    pub fn lists_vertices(&self) -> bool {
        self.held.iter().any(|held| !held.vertices.is_empty())
    }

    /// Each held vertex of the mesh, with its temperature. A later region covers an earlier one.
    pub fn held_vertices(&self, scene: &Scene, mended: &Mended) -> Result<Vec<(usize, f64)>> {
        let mut vertices = Vec::new();
        for (held, number) in self.held.iter().zip(1..) {
            let members = held.members(mended);
            if members.is_empty() {
                let [low, high] = mended.mesh.extent().map(|corner| mended.centre + mended.scale * corner);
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

impl Held {
    fn check(&self, mended: &Mended) -> Result<()> {
        let vertex_count = mended.vertex_of_file.len();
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
                if let Some(stray) = listed.iter().find(|&&number| number >= vertex_count) {
                    bail!("names vertex {stray}, but the mesh has vertices 0 to {}", vertex_count - 1);
                }
            }
            _ => bail!("needs one of: centre and radius, min and max, or vertices"),
        }
        ensure!(self.temperature.abs() <= MAX_TEMPERATURE, "needs a temperature within {MAX_TEMPERATURE:e}");
        Ok(())
    }

    fn region(&self, mended: &Mended, margin: f64) -> Option<Region> {
        let ball = self.centre.zip(self.radius).map(|(centre, radius)| Region::Ball { centre: centre.into(), radius });
        let aligned_box = self.min.zip(self.max).map(|(min, max)| Region::Box { min: min.into(), max: max.into() });
        Some(ball.or(aligned_box)?.rescaled(mended.centre, mended.scale, margin))
    }

    /// The mesh's vertices within it. For a list, those include the ones that were added between its vertices.
    fn members(&self, mended: &Mended) -> Vec<usize> {
        let vertices = 0..mended.mesh.positions.len();
        // Twice the margin takes in the vertices that refining has put on the border.
        if let Some(region) = self.region(mended, 2.0 * REGION_MARGIN) {
            return vertices.filter(|&vertex| region.contains(mended.mesh.positions[vertex])).collect();
        }
        let known = self.vertices.iter().map(|number| number + 1).fold(mended.file_vertices, usize::max);
        let mut is_listed = vec![f64::NAN; known];
        for &number in &self.vertices {
            is_listed[number] = 1.0;
        }
        let share_listed = mended.spread(&is_listed, 0.0);
        vertices.filter(|&vertex| share_listed[vertex] == 1.0).collect()
    }
}
