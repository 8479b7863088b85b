//! The mesh or cloud that a field lives on: how it is drawn and picked, and how its values are stored.

use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, Quat, Vec3};

use super::params::{REFINE, SHAPE, SOURCE, SUBDIVIDE, UP};
use crate::geometry::{Mended, Mesh, NeighbourTree, Ray};
use crate::model::{
    Bounds, Element, Hit, Layer, Outline, Params, Place, PointLook, Scene, State, Surface, Values, usage,
};
use crate::select::grouped;

/// So many consecutive triangles or points share a box, which spares a ray most of them.
const RUN: usize = 256;
/// A drawn point's radius in spacings. It closes most gaps between random samples.
const POINT_RADIUS: f32 = 1.3;

pub struct Domain {
    pub mended: Mended,
    /// As it is drawn. A cloud's has no triangles.
    pub surface: Arc<Surface>,
    pub drawn_from_mesh: Quat,
    /// The side of the square of surface that a typical vertex stands for, in units of the mesh.
    pub spacing: f64,
    /// A cloud's positions as the renderer takes them.
    points: Option<Values>,
    runs: Vec<Bounds>,
    is_from_file: bool,
}

/// From the median distance to the eighth neighbour, since a cloud's area takes long to find.
fn cloud_spacing(mesh: &Mesh) -> f64 {
    const SAMPLES: usize = 256;
    let (tree, count) = (NeighbourTree::new(&mesh.positions), 8.min(mesh.positions.len() - 1));
    let reach = |point: usize| {
        tree.nearest(point, count)
            .into_iter()
            .map(|other| tree.distance_squared(point, other as usize))
            .fold(0.0, f32::max)
    };
    let mut reaches: Vec<f32> =
        (0..mesh.positions.len()).step_by(mesh.positions.len().div_ceil(SAMPLES)).map(reach).collect();
    reaches.sort_by(f32::total_cmp);
    f64::from(PI * reaches[reaches.len() / 2] / count as f32).sqrt().max(1e-6)
}

impl Domain {
    pub fn new(mended: Mended, scene: &Scene) -> Self {
        let drawn_from_mesh = match scene.params.get(&UP).to_string().as_str() {
            "z" => Quat::from_rotation_x(-FRAC_PI_2),
            "-z" => Quat::from_rotation_x(FRAC_PI_2),
            "x" => Quat::from_rotation_z(FRAC_PI_2),
            "-x" => Quat::from_rotation_z(-FRAC_PI_2),
            "-y" => Quat::from_rotation_x(PI),
            _ => Quat::IDENTITY,
        };
        let mut drawn = mended.mesh.clone();
        drawn.map_positions(|position| drawn_from_mesh.as_dquat() * position);
        let surface = Surface::of(&drawn);
        let (spacing, points, runs) = if drawn.is_cloud() {
            let points: Vec<[f32; 4]> = surface.positions.iter().map(|point| point.extend(0.0).into()).collect();
            (
                cloud_spacing(&mended.mesh),
                Some(points.into_flattened().into()),
                surface.positions.chunks(RUN).map(Bounds::around).collect(),
            )
        } else {
            let around = |run: &[[u32; 3]]| {
                Bounds::around(
                    &run.as_flattened().iter().map(|&vertex| surface.positions[vertex as usize]).collect::<Vec<_>>(),
                )
            };
            (
                (drawn.area() / drawn.positions.len() as f64).sqrt(),
                None,
                surface.triangles.chunks(RUN).map(around).collect(),
            )
        };
        Self {
            mended,
            surface: Arc::new(surface),
            drawn_from_mesh,
            spacing,
            points,
            runs,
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

    /// The part of an outline that does not depend on the field.
    pub fn outline(&self) -> Outline {
        let in_file = |triangle: &[u32; 3]| triangle.map(|vertex| self.mended.file_of_vertex[vertex as usize]);
        let hidden = [
            (SHAPE.key, self.is_from_file),
            (SUBDIVIDE.key, self.is_cloud()),
            (REFINE.key, self.is_cloud() || !self.is_from_file),
        ];
        Outline {
            size: self.vertices(),
            elements: self.mended.file_positions.len(),
            file_elements: Some(self.mended.file_vertices),
            triangles: self.surface.triangles.iter().map(in_file).collect(),
            bounds: Bounds::around(&self.surface.positions),
            param_places: hidden
                .into_iter()
                .filter(|(_, is_hidden)| *is_hidden)
                .map(|(key, _)| (key, Place::Hidden))
                .collect(),
            tables: Vec::from_iter(self.mended.table.clone()),
            warnings: self.mended.warnings.clone(),
            ..Outline::default()
        }
    }

    /// Says how many vertices were added to the input's own, if any were.
    pub fn note_on_added_vertices(&self) -> Option<String> {
        let added = self.mended.file_positions.len() - self.mended.file_vertices;
        (added > 0).then(|| format!("{} vertices were added to the mesh's own.", grouped(added as u64)))
    }

    pub fn layer(&self) -> Layer {
        match self.points.clone() {
            Some(positions) => {
                Layer::Points { positions, count: self.vertices(), radius: self.point_radius(), look: PointLook::Cloud }
            }
            None => Layer::Surface(Arc::clone(&self.surface)),
        }
    }

    fn point_radius(&self) -> f32 {
        const LARGEST: f32 = 0.04;
        (POINT_RADIUS * self.spacing as f32).min(LARGEST)
    }

    /// The vertex that the parameter `source` names, unless it is `auto`.
    pub fn source(&self, params: &Params) -> Result<Option<usize>> {
        let Some(number) = params.chosen(&SOURCE).map(|number| number as usize) else { return Ok(None) };
        match self.mended.vertex_of_file.get(number) {
            Some(Some(vertex)) => Ok(Some(*vertex as usize)),
            Some(None) => Err(usage(format!(
                "source {number} is a vertex that is left out, as no face uses it or its part was dropped; choose another"
            ))),
            None => Err(usage(format!(
                "source {number} is not a vertex; this mesh has vertices 0 to {}",
                self.mended.vertex_of_file.len() - 1
            ))),
        }
    }

    /// A state with no values yet.
    pub fn state(&self, step: u64, time: f64) -> State {
        State::new(step, time).with(State::MESH_FINGERPRINT, &self.fingerprint())
    }

    fn fingerprint(&self) -> [u32; 2] {
        bytemuck::cast(if self.is_from_file { self.mended.fingerprint } else { 0 })
    }

    /// States are in the file's order, which never changes. A vertex that is left out gets `missing`.
    pub fn in_file_order<T: Copy>(&self, values: &[T], missing: T) -> Vec<T> {
        self.mended
            .vertex_of_file
            .iter()
            .map(|vertex| vertex.map_or(missing, |vertex| values[vertex as usize]))
            .collect()
    }

    pub fn in_mesh_order<T: Copy>(&self, by_file: &[T]) -> impl ExactSizeIterator<Item = T> {
        self.mended.file_of_vertex.iter().map(|&file_vertex| by_file[file_vertex as usize])
    }

    /// With a value from each of the state's arrays that the outline's fields name.
    pub fn element(&self, outline: &Outline, state: &State, index: usize) -> Element {
        Element {
            position: self.mended.file_positions[index],
            drawn_at: self.mended.vertex_of_file[index].map_or(Vec3::ZERO, |vertex| self.position(vertex)),
            values: outline.fields.iter().map(|field| state.array::<f32>(field.name)[index]).collect(),
        }
    }

    pub fn position(&self, vertex: u32) -> Vec3 {
        self.surface.positions[vertex as usize]
    }

    /// Where a point in the file's coordinates is drawn.
    pub fn drawn_point(&self, in_file: DVec3) -> Vec3 {
        self.drawn_from_mesh * ((in_file - self.mended.centre) / self.mended.scale).as_vec3()
    }

    /// A drawn point in the file's coordinates.
    pub fn file_point(&self, drawn: Vec3) -> DVec3 {
        let in_mesh = (self.drawn_from_mesh.inverse() * drawn).as_dvec3();
        (self.mended.centre + self.mended.scale * in_mesh).map(|coordinate| self.to_seven_digits(coordinate))
    }

    /// A length in the file's units, cut to seven digits of the model's size: all that a drawn point has.
    pub fn to_seven_digits(&self, length: f64) -> f64 {
        let parts_per_unit = 10f64.powi(7 - self.mended.scale.log10().ceil() as i32);
        (length * parts_per_unit).round() / parts_per_unit
    }

    /// The distance from a drawn point to the nearest vertex.
    pub fn distance_to_vertex(&self, point: Vec3) -> f32 {
        let gap = |run: &Bounds| point.distance(point.clamp(run.min, run.max));
        let mut runs: Vec<(f32, usize)> = self.runs.iter().map(gap).zip((0..).step_by(RUN)).collect();
        runs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let mut nearest = f32::INFINITY;
        for (gap, first) in runs {
            if gap >= nearest {
                break;
            }
            let points = self.surface.positions.iter().skip(first).take(if self.is_cloud() { RUN } else { 0 }).copied();
            let corners = self.surface.triangles.iter().skip(first).take(RUN).flatten();
            let vertices = points.chain(corners.map(|&vertex| self.position(vertex)));
            nearest = vertices.map(|vertex| vertex.distance(point)).fold(nearest, f32::min);
        }
        nearest
    }

    /// Where `ray` first meets the surface, and the vertex nearest to that.
    pub fn hit(&self, ray: Ray) -> Option<(u32, Vec3)> {
        // A point may be smaller than a pixel, so it is picked within a wider reach.
        const LEAST_REACH: f32 = 0.005;
        let reach = self.point_radius().max(LEAST_REACH);
        let is_crossed = |(run, _): &(&Bounds, usize)| ray.middle_in_box(run.min - reach, run.max + reach).is_some();
        let crossed = self.runs.iter().zip((0..).step_by(RUN)).filter(is_crossed).map(|(_, first)| first);
        let in_run = |first: usize| {
            if self.is_cloud() {
                let (index, point) =
                    ray.hit_spheres(self.surface.positions[first..].iter().take(RUN).copied(), reach)?;
                return Some(((first + index) as u32, point));
            }
            let meet = |&triangle: &[u32; 3]| {
                Some((triangle, ray.hit_triangle(triangle.map(|vertex| self.position(vertex)))?))
            };
            let (triangle, distance) =
                self.surface.triangles[first..].iter().take(RUN).filter_map(meet).min_by(|a, b| a.1.total_cmp(&b.1))?;
            let gap = |vertex: &u32| self.position(*vertex).distance(ray.at(distance));
            Some((triangle.into_iter().min_by(|a, b| gap(a).total_cmp(&gap(b)))?, ray.at(distance)))
        };
        crossed.filter_map(in_run).min_by(|a, b| ray.origin.distance(a.1).total_cmp(&ray.origin.distance(b.1)))
    }

    pub fn pick(&self, ray: Ray) -> Option<Hit> {
        self.hit(ray)
            .map(|(vertex, point)| Hit { element: self.mended.file_of_vertex[vertex as usize] as usize, point })
    }
}
