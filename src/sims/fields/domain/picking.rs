//! Where a ray meets the domain, and which vertex is nearest a point.

use glam::Vec3;

use super::Domain;
use crate::geometry::Ray;
use crate::model::{Bounds, Hit, Interaction, Params, State, Surface};

/// This many consecutive triangles or points share a bounding box, which lets a query skip most of them.
const CHUNK_SIZE: usize = 256;
/// A point may be smaller than a pixel, so it is picked within at least this radius, in mesh units.
const MIN_PICK_RADIUS: f32 = 0.005;

/// The bounding box of each chunk of triangles, or of points in a cloud.
pub(super) fn chunk_bounds(surface: &Surface) -> Vec<Bounds> {
    if surface.triangles.is_empty() {
        return surface.positions.chunks(CHUNK_SIZE).map(Bounds::around).collect();
    }
    surface.triangles.chunks(CHUNK_SIZE).map(|chunk| triangle_bounds(surface, chunk)).collect()
}

fn triangle_bounds(surface: &Surface, triangles: &[[u32; 3]]) -> Bounds {
    let corners: Vec<Vec3> =
        triangles.as_flattened().iter().map(|&vertex| surface.positions[vertex as usize]).collect();
    Bounds::around(&corners)
}

impl Domain {
    /// The distance from `point`, in world coordinates, to the nearest vertex.
    pub fn distance_to_vertex(&self, point: Vec3) -> f32 {
        let distance_to_box = |bounds: &Bounds| point.distance(point.clamp(bounds.min, bounds.max));
        let mut chunks: Vec<(f32, usize)> =
            self.chunks().map(|(first, bounds)| (distance_to_box(bounds), first)).collect();
        chunks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        let mut nearest = f32::INFINITY;
        for (box_distance, first) in chunks {
            if box_distance >= nearest {
                break;
            }
            let nearer = |nearest: f32, position: Vec3| nearest.min(position.distance(point));
            nearest = if self.is_cloud() {
                self.surface.positions[first..].iter().take(CHUNK_SIZE).copied().fold(nearest, nearer)
            } else {
                let corners = self.surface.triangles[first..].iter().take(CHUNK_SIZE).flatten();
                corners.map(|&vertex| self.position(vertex)).fold(nearest, nearer)
            };
        }
        nearest
    }

    /// Each chunk's first triangle or point, and its bounding box.
    fn chunks(&self) -> impl Iterator<Item = (usize, &Bounds)> {
        (0..).step_by(CHUNK_SIZE).zip(&self.chunk_bounds)
    }

    /// The vertex nearest to where `ray` first meets the surface, and that point in world coordinates.
    pub fn hit(&self, ray: Ray) -> Option<(u32, Vec3)> {
        let radius = self.point_radius().max(MIN_PICK_RADIUS);
        self.chunks()
            .filter(|(_, bounds)| ray.midpoint_in_box(bounds.min - radius, bounds.max + radius).is_some())
            .filter_map(|(first, _)| {
                if self.is_cloud() { self.hit_points(ray, first, radius) } else { self.hit_triangles(ray, first) }
            })
            .min_by(|(_, a), (_, b)| ray.origin.distance(*a).total_cmp(&ray.origin.distance(*b)))
    }

    /// Whether the surface lies between `eye` and `point`, which are in world coordinates.
    pub fn is_hidden(&self, eye: Vec3, point: Vec3) -> bool {
        let ray = Ray { origin: eye, direction: (point - eye).normalize() };
        let margin = 2.0 * self.point_radius();
        self.hit(ray).is_some_and(|(_, hit)| eye.distance(hit) + margin < eye.distance(point))
    }

    /// Casts `ray` at the chunk of points from `first`, each a sphere of `radius`.
    fn hit_points(&self, ray: Ray, first: usize, radius: f32) -> Option<(u32, Vec3)> {
        let centres = self.surface.positions[first..].iter().take(CHUNK_SIZE).copied();
        let (index, point) = ray.hit_spheres(centres, radius)?;
        Some(((first + index) as u32, point))
    }

    /// Casts `ray` at the chunk of triangles from `first`.
    fn hit_triangles(&self, ray: Ray, first: usize) -> Option<(u32, Vec3)> {
        let intersect = |&triangle: &[u32; 3]| {
            let distance = ray.hit_triangle(triangle.map(|vertex| self.position(vertex)))?;
            Some((triangle, distance))
        };
        let hits = self.surface.triangles[first..].iter().take(CHUNK_SIZE).filter_map(intersect);
        let (triangle, distance) = hits.min_by(|a, b| a.1.total_cmp(&b.1))?;

        let point = ray.at(distance);
        let distance_to = |vertex: &u32| self.position(*vertex).distance(point);
        let nearest_corner = triangle.into_iter().min_by(|a, b| distance_to(a).total_cmp(&distance_to(b)))?;
        Some((nearest_corner, point))
    }
}

impl Interaction for Domain {
    fn pick(&self, _: &State, _: &Params, ray: Ray) -> Option<Hit> {
        let (vertex, point) = self.hit(ray)?;
        Some(Hit { element: self.repaired.file_of_vertex[vertex as usize] as usize, point })
    }

    fn drawn_position(&self, _: &State, _: &Params, index: usize) -> Option<Vec3> {
        let vertex = (*self.repaired.vertex_of_file.get(index)?)?;
        Some(self.position(vertex))
    }
}
