//! The mesh or point cloud that a field lives on: how it is drawn, and how its values are stored.
//!
//! There are three coordinate systems. *File* coordinates are the input's own. *Mesh* coordinates are centred and
//! scaled to the unit ball. *World* coordinates are those rotated so that the chosen axis is up, and are what is drawn.
//!
//! There are also two orders of vertices. Solvers use *mesh order*, along a space-filling curve. States and exports use
//! *file order*, which also has the vertices that repair has welded or left out.

mod picking;

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Quat, Vec3};

use super::field_arrays::{field_values, field_vectors};
use super::params::{REFINE, SHAPE, SOURCE, SUBDIVIDE, UP};
use crate::geometry::{DrawnMesh, Mesh, NeighbourTree, RepairedMesh};
use crate::model::{
    Bounds, ColumnData, Elements, FieldInfo, FieldKind, Fingerprint, InputReport, MeshInfo, Object, PanelInfo,
    ParamKind, Params, Place, PointMaterial, Restore, RunDescription, Scene, State, Surface, Values, ViewInfo,
    format_number, format_size, usage,
};
use crate::numerics::median;

/// A drawn point's radius in spacings. It closes most gaps between random samples.
const POINT_RADIUS_IN_SPACINGS: f32 = 1.3;
/// The largest radius of a drawn point, in mesh units.
const MAX_POINT_RADIUS: f32 = 0.04;

pub struct Domain {
    pub repaired: RepairedMesh,
    /// The geometry in world coordinates. A cloud's has no triangles.
    pub surface: Arc<Surface>,
    pub mesh_to_world: Quat,
    /// The side of the square of surface that a typical vertex stands for, in mesh units.
    pub spacing: f64,
    /// A cloud's positions as the renderer takes them. `None` for a mesh.
    points: Option<Values>,
    /// The bounding box of each chunk of triangles, or of points in a cloud.
    chunk_bounds: Vec<Bounds>,
    is_from_file: bool,
}

/// Estimates [`Domain::spacing`] from the median distance to the eighth neighbour, as a cloud's area is slow to find.
fn cloud_spacing(mesh: &Mesh) -> f64 {
    const SAMPLES: usize = 256;
    const NEIGHBOURS: usize = 8;
    const MIN_SPACING: f64 = 1e-6;
    let tree = NeighbourTree::new(&mesh.positions);
    let neighbours = NEIGHBOURS.min(mesh.positions.len() - 1);
    let squared_radius = |point: usize| {
        let nearest = tree.nearest(point, neighbours).into_iter();
        nearest.map(|other| tree.distance_squared(point, other as usize)).fold(0.0, f32::max)
    };

    let samples = (0..mesh.positions.len()).step_by(mesh.positions.len().div_ceil(SAMPLES));
    let area_per_point = PI * median(samples.map(squared_radius)) as f32 / neighbours as f32;
    f64::from(area_per_point).sqrt().max(MIN_SPACING)
}

/// A warning for each parameter that names a vertex beyond the file's own. A click may pick such a vertex, but a number
/// that was typed is more likely a slip, such as counting from 1.
fn warnings_on_added_vertices(repaired: &RepairedMesh, params: &Params) -> Vec<String> {
    let added = repaired.file_vertex_count..repaired.file_positions.len();
    let mut warnings = Vec::new();
    for (spec, value) in params.iter().filter(|(spec, _)| matches!(spec.kind, ParamKind::Element | ParamKind::Elements))
    {
        let text = value.to_string();
        let mut numbers = text.split(',').filter_map(|word| word.parse().ok());
        if let Some(number) = numbers.find(|number| added.contains(number)) {
            let position = repaired.file_positions[number].to_array().map(format_number).join(", ");
            warnings.push(format!(
                "{} names vertex {number}, which Tandem added at ({position}); the file's own are 0 to {}",
                spec.key,
                added.start - 1
            ));
        }
    }
    warnings
}

impl Domain {
    pub fn new(mut repaired: RepairedMesh, scene: &Scene) -> Self {
        if scene.input.is_some() {
            repaired.warnings.extend(warnings_on_added_vertices(&repaired, &scene.params));
        }
        let mesh_to_world = scene.params.get(UP).rotation();
        let mut rotated = repaired.mesh.clone();
        rotated.map_positions(|position| mesh_to_world.as_dquat() * position);
        let normals = repaired.corner_normals().map(|normal| mesh_to_world * normal);
        let natural =
            repaired.paintwork().map(|work| Arc::new(Surface::from_drawn(DrawnMesh::new(&rotated, Some(&work)))));
        let surface = Surface { natural, ..Surface::with_normals(&rotated, normals) };

        let chunk_bounds = picking::chunk_bounds(&surface);
        let (spacing, points);
        if rotated.is_cloud() {
            let padded: Vec<[f32; 4]> = surface.positions.iter().map(|point| point.extend(0.0).into()).collect();
            spacing = cloud_spacing(&repaired.mesh);
            points = Some(padded.into_flattened().into());
        } else {
            spacing = (rotated.area() / rotated.positions.len() as f64).sqrt();
            points = None;
        }

        Self {
            repaired,
            surface: Arc::new(surface),
            mesh_to_world,
            spacing,
            points,
            chunk_bounds,
            is_from_file: scene.input.is_some(),
        }
    }

    pub fn vertices(&self) -> usize {
        self.surface.positions.len()
    }

    pub fn is_cloud(&self) -> bool {
        self.points.is_some()
    }

    pub fn is_from_file(&self) -> bool {
        self.is_from_file
    }

    /// The part of a description that does not depend on the field.
    pub fn description(&self) -> RunDescription {
        let in_file = |triangle: &[u32; 3]| triangle.map(|vertex| self.repaired.file_of_vertex[vertex as usize]);
        let hidden = [
            (SHAPE.key(), self.is_from_file),
            (SUBDIVIDE.key(), self.is_cloud()),
            (REFINE.key(), self.is_cloud() || !self.is_from_file),
        ];
        RunDescription {
            size: self.vertices(),
            bounds: Bounds::around(&self.surface.positions),
            mesh: MeshInfo {
                file_elements: Some(self.repaired.file_vertex_count),
                triangles: self.surface.triangles.iter().map(in_file).collect(),
                ..MeshInfo::default()
            },
            view: ViewInfo { natural_look: self.surface.natural.as_ref().map(|_| "Model"), ..ViewInfo::default() },
            panels: PanelInfo {
                param_places: hidden
                    .into_iter()
                    .filter(|(_, is_hidden)| *is_hidden)
                    .map(|(key, _)| (key, Place::Hidden))
                    .collect(),
                ..PanelInfo::default()
            },
            input: InputReport {
                tables: Vec::from_iter(self.repaired.table.clone()),
                warnings: self.repaired.warnings.clone(),
                ..InputReport::default()
            },
            ..RunDescription::default()
        }
    }

    /// Says how many vertices were added to the input's own, if any were.
    pub fn note_on_added_vertices(&self) -> Option<String> {
        let added = self.element_count() - self.repaired.file_vertex_count;
        let added_vertices = format_size(added as u64, "vertices");
        (added > 0)
            .then(|| format!("Tandem added {added_vertices} to the mesh. state.vtu has them, and state.csv does not."))
    }

    pub fn object(&self) -> Object {
        match self.points.clone() {
            Some(positions) => Object::points(positions, self.vertices(), self.point_radius(), PointMaterial::Cloud),
            None => Object::surface(&self.surface),
        }
    }

    fn point_radius(&self) -> f32 {
        (POINT_RADIUS_IN_SPACINGS * self.spacing as f32).min(MAX_POINT_RADIUS)
    }

    /// The vertex that the parameter `source` names, unless it is `auto`.
    pub fn source(&self, params: &Params) -> Result<Option<usize>> {
        params.get(SOURCE).map(|number| self.numbered_vertex(number, "source")).transpose()
    }

    /// The vertex that has this `number` in file order. An error calls it by its `role`.
    pub fn numbered_vertex(&self, number: usize, role: &str) -> Result<usize> {
        match self.repaired.vertex_of_file.get(number) {
            Some(Some(vertex)) => Ok(*vertex as usize),
            Some(None) => Err(usage(format!(
                "{role} {number} is a vertex that is left out, as no face uses it or its part was dropped; choose another"
            ))),
            None => Err(usage(format!(
                "{role} {number} is not a vertex; the mesh's own are 0 to {}",
                self.repaired.file_vertex_count - 1
            ))),
        }
    }

    /// The vertex that the parameter `source` names, for `params` that [`Self::source`] has already accepted.
    pub fn checked_source(&self, params: &Params) -> Option<usize> {
        self.source(params).ok().flatten()
    }

    /// A state that has the mesh's fingerprint and no values yet.
    pub fn state(&self, step: u64, time: f64) -> State {
        self.fingerprint().add_to(State::new(step, time))
    }

    /// The hash of the file's vertices and faces. It is 0 for a built-in shape.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            array_name: "mesh",
            hash: if self.is_from_file { self.repaired.fingerprint } else { 0 },
            mismatch_message: "the mesh file has changed since it was saved",
        }
    }

    /// The number of vertices in file order: the file's own, and then those that refinement has added.
    pub fn element_count(&self) -> usize {
        self.repaired.file_positions.len()
    }

    /// Reorders `values` from mesh order to file order, which never changes. A vertex that is left out gets `missing`.
    pub fn in_file_order<T: Copy>(&self, values: &[T], missing: T) -> Vec<T> {
        self.repaired
            .vertex_of_file
            .iter()
            .map(|vertex| vertex.map_or(missing, |vertex| values[vertex as usize]))
            .collect()
    }

    /// Reorders values from file order to mesh order.
    pub fn in_mesh_order<T: Copy>(&self, by_file: &[T]) -> impl ExactSizeIterator<Item = T> {
        self.repaired.file_of_vertex.iter().map(|&file_vertex| by_file[file_vertex as usize])
    }

    /// The vertices in `rows`, in file order, with the values of `fields` that `state` holds for them.
    pub fn elements(&self, fields: &[FieldInfo], state: &State, rows: Range<usize>) -> Elements {
        let column = |field: &FieldInfo| ColumnData::F32(field_values(state, field.name)[rows.clone()].to_vec());
        let vector_fields = fields.iter().filter(|field| field.kind == FieldKind::Vector);
        Elements {
            positions: self.repaired.file_positions[rows.clone()].to_vec(),
            fields: fields.iter().map(column).collect(),
            vectors: vector_fields.map(|field| field_vectors(state, field.name)[rows.clone()].to_vec()).collect(),
        }
    }

    /// The position of `vertex` in world coordinates.
    pub fn position(&self, vertex: u32) -> Vec3 {
        self.surface.positions[vertex as usize]
    }

    pub fn file_to_world(&self, in_file: DVec3) -> Vec3 {
        self.mesh_to_world * ((in_file - self.repaired.centre) / self.repaired.scale).as_vec3()
    }

    pub fn world_to_file(&self, in_world: Vec3) -> DVec3 {
        let in_mesh = (self.mesh_to_world.inverse() * in_world).as_dvec3();
        (self.repaired.centre + self.repaired.scale * in_mesh).map(|coordinate| self.round_to_f32_precision(coordinate))
    }

    /// Rounds a length in file units to seven digits of the model's size, which is all that a world position holds.
    pub fn round_to_f32_precision(&self, length: f64) -> f64 {
        let parts_per_unit = 10f64.powi(7 - self.repaired.scale.log10().ceil() as i32);
        (length * parts_per_unit).round() / parts_per_unit
    }
}

impl Restore for Domain {
    fn fingerprints(&self) -> Vec<Fingerprint> {
        vec![self.fingerprint()]
    }
}
