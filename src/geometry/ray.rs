//! Rays and their intersections with triangles, boxes and spheres, for picking and painting.

use glam::Vec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub origin: Vec3,
    /// A unit vector.
    pub direction: Vec3,
}

impl Ray {
    /// The point at `distance` along the ray.
    pub fn at(self, distance: f32) -> Vec3 {
        self.origin + distance * self.direction
    }

    /// The distance to a triangle, from either side (Möller and Trumbore 1997).
    pub fn hit_triangle(self, [a, b, c]: [Vec3; 3]) -> Option<f32> {
        let edge_ab = b - a;
        let edge_ac = c - a;
        let from_a = self.origin - a;
        let p = self.direction.cross(edge_ac);
        let q = from_a.cross(edge_ab);
        let determinant = edge_ab.dot(p);

        // The hit's barycentric weights on b and c.
        let u = from_a.dot(p) / determinant;
        let v = self.direction.dot(q) / determinant;
        let distance = edge_ac.dot(q) / determinant;
        (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0).then_some(distance)
    }

    /// The distances at which the ray enters and leaves a box, if it passes through. From inside, it enters at 0.
    pub fn span_in_box(self, low: Vec3, high: Vec3) -> Option<[f32; 2]> {
        let [to_low, to_high] = [low, high].map(|corner| (corner - self.origin) / self.direction);
        let enters = to_low.min(to_high).max_element().max(0.0);
        let leaves = to_low.max(to_high).min_element();
        (enters < leaves).then_some([enters, leaves])
    }

    /// The point half way between where the ray enters and leaves a box, if it passes through.
    pub fn midpoint_in_box(self, low: Vec3, high: Vec3) -> Option<Vec3> {
        self.span_in_box(low, high).map(|[enters, leaves]| self.at(enters.midpoint(leaves)))
    }

    /// The index and centre of the nearest of equal spheres that the ray passes through.
    pub fn hit_spheres(self, centres: impl Iterator<Item = Vec3>, radius: f32) -> Option<(usize, Vec3)> {
        let depth = |centre: Vec3| (centre - self.origin).dot(self.direction);
        centres
            .enumerate()
            .filter(|&(_, centre)| depth(centre) > 0.0 && self.at(depth(centre)).distance(centre) <= radius)
            .min_by(|a, b| depth(a.1).total_cmp(&depth(b.1)))
    }
}
