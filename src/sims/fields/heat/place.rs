//! Where on a model a held region or a source acts.

use anyhow::{Result, bail, ensure};
use glam::DVec3;
use serde::Deserialize;

use crate::geometry::{Region, RepairedMesh, closest_triangle, convex, is_on_sharp_edge, smooth_face};
use crate::model::format_number;

/// A region reaches this much further, in the model's radii, so that rounding leaves out no vertex on its border.
pub const REGION_MARGIN: f64 = 1e-6;
/// A point that names a face or a probe may lie this far off the model, in its radii, as one on a curve lies off facets.
pub const MAX_OFFSET: f64 = 0.01;

/// An entry of `held` or `sources`, in the file's own units and vertex numbers.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlaceKeys {
    pub name: Option<String>,
    pub temperature: Option<f64>,
    pub watts: Option<f64>,
    centre: Option<[f64; 3]>,
    radius: Option<f64>,
    min: Option<[f64; 3]>,
    max: Option<[f64; 3]>,
    face: Option<[f64; 3]>,
    #[serde(default)]
    vertices: Vec<usize>,
}

/// A place in mesh coordinates.
pub enum Place {
    /// The surface within a ball or a box, which has no margin yet.
    Within(Region),
    /// The smooth face that this point lies on.
    Face(DVec3),
    /// These vertices of the file, and what lies between them.
    Vertices(Vec<usize>),
}

/// A place as a selection among the triangles of one mesh.
pub enum Selection {
    Within(Region),
    /// Whether each triangle is selected.
    Triangles(Vec<bool>),
}

impl Place {
    /// Fails with the end of a sentence that begins with the entry's name.
    pub fn new(keys: &PlaceKeys, repaired: &RepairedMesh) -> Result<Self> {
        let within = |region: Region| Self::Within(region.rescaled(repaired.centre, repaired.scale, 0.0));
        match (keys.centre.zip(keys.radius), keys.min.zip(keys.max), keys.face, keys.vertices.as_slice()) {
            _ if keys.centre.is_some() != keys.radius.is_some() || keys.min.is_some() != keys.max.is_some() => {}
            (Some((centre, radius)), None, None, []) => {
                ensure!(radius >= 0.0 && DVec3::from(centre).is_finite(), "needs a centre, and a radius from 0");
                return Ok(within(Region::Ball { centre: centre.into(), radius }));
            }
            (None, Some((min, max)), None, []) => {
                ensure!(min.iter().zip(max).all(|(min, max)| *min <= max), "needs min at or below max on every axis");
                return Ok(within(Region::Box { min: min.into(), max: max.into() }));
            }
            (None, None, Some(point), []) => {
                ensure!(!repaired.mesh.is_cloud(), "names a face, but a point cloud has none");
                let point = (DVec3::from(point) - repaired.centre) / repaired.scale;
                let offset = closest_triangle(&repaired.mesh, point).1.distance(point);
                ensure!(
                    offset <= MAX_OFFSET,
                    "names a face by a point that is {} off the surface",
                    format_number(offset * repaired.scale)
                );
                ensure!(
                    !is_on_sharp_edge(&repaired.mesh, point),
                    "names a face by a point on an edge, where two faces meet; give a point within the face"
                );
                return Ok(Self::Face(point));
            }
            (None, None, None, listed @ [_, ..]) => {
                let vertex_count = repaired.vertex_of_file.len();
                if let Some(invalid) = listed.iter().find(|&&number| number >= vertex_count) {
                    bail!("names vertex {invalid}, but the mesh has vertices 0 to {}", vertex_count - 1);
                }
                return Ok(Self::Vertices(listed.to_vec()));
            }
            _ => {}
        }
        bail!("needs one of: centre and radius, min and max, face, or vertices")
    }

    /// The ball or the box, with its margin.
    pub fn region(&self) -> Option<Region> {
        let Self::Within(region) = self else { return None };
        Some(region.rescaled(DVec3::ZERO, 1.0, REGION_MARGIN))
    }

    /// The mesh's vertices in the place. For a list, those include the ones that refinement has added between listed ones.
    pub fn vertices(&self, repaired: &RepairedMesh) -> Vec<usize> {
        let mesh = &repaired.mesh;
        let is_member: Vec<bool> = match self {
            Self::Within(region) => {
                // Twice the margin takes in the vertices that refining has put on the border.
                let region = region.rescaled(DVec3::ZERO, 1.0, 2.0 * REGION_MARGIN);
                mesh.positions.iter().map(|position| region.contains(*position)).collect()
            }
            Self::Face(point) => {
                let mut is_member = vec![false; mesh.positions.len()];
                let is_on_face = smooth_face(mesh, closest_triangle(mesh, *point).0);
                for (triangle, _) in mesh.triangles.iter().zip(is_on_face).filter(|(_, is_on_face)| *is_on_face) {
                    for &vertex in triangle {
                        is_member[vertex as usize] = true;
                    }
                }
                is_member
            }
            Self::Vertices(numbers) => {
                // An indicator of the listed vertices interpolates to exactly 1 only between them.
                let length = numbers.iter().map(|number| number + 1).fold(repaired.file_vertex_count, usize::max);
                let mut indicator = vec![f64::NAN; length];
                for &number in numbers {
                    indicator[number] = 1.0;
                }
                repaired.interpolate_file_values(&indicator, 0.0).into_iter().map(|value| value == 1.0).collect()
            }
        };
        (0..is_member.len()).filter(|&vertex| is_member[vertex]).collect()
    }

    pub fn select(&self, repaired: &RepairedMesh) -> Selection {
        let mesh = &repaired.mesh;
        match (self, self.region()) {
            (_, Some(region)) => Selection::Within(region),
            (Self::Face(point), _) => Selection::Triangles(smooth_face(mesh, closest_triangle(mesh, *point).0)),
            _ => {
                let members = self.vertices(repaired);
                let is_listed = |vertex: &u32| members.binary_search(&(*vertex as usize)).is_ok();
                Selection::Triangles(mesh.triangles.iter().map(|triangle| triangle.iter().all(is_listed)).collect())
            }
        }
    }
}

impl Selection {
    /// Cuts a convex piece of the mesh's `triangle` into its selected part, which may be empty, and the rest.
    pub fn partition(&self, corners: &[DVec3], triangle: usize) -> (Vec<DVec3>, Vec<Vec<DVec3>>) {
        match self {
            Self::Within(region) => region.partition(corners),
            Self::Triangles(is_selected) if is_selected.get(triangle) == Some(&true) => (corners.to_vec(), Vec::new()),
            Self::Triangles(_) => (Vec::new(), vec![corners.to_vec()]),
        }
    }
}

/// The extent of the surface that a place covers.
#[derive(Clone, Copy)]
pub struct Footprint {
    pub area: f64,
    pub bounds: [DVec3; 2],
    /// A point of the surface near the middle, where a label can stand.
    pub anchor: DVec3,
}

impl Footprint {
    /// `None` if the `parts` are no more than the strips that a region's margin takes from the faces beside an edge.
    pub fn of(parts: &[Vec<DVec3>]) -> Option<Self> {
        let corners = parts.iter().flatten().copied();
        let bounds = [corners.clone().reduce(DVec3::min)?, corners.reduce(DVec3::max)?];
        let area: f64 = parts.iter().map(|part| convex::area_vector(part).length()).sum();
        let middle = bounds[0].midpoint(bounds[1]);
        let closest = parts.iter().map(|part| convex::closest_point(part, middle));
        let anchor = closest.min_by(|a, b| a.distance_squared(middle).total_cmp(&b.distance_squared(middle)))?;
        (area > 20.0 * REGION_MARGIN * (bounds[0].distance(bounds[1]) + REGION_MARGIN)).then_some(Self {
            area,
            bounds,
            anchor,
        })
    }
}
