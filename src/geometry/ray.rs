//! Rays, for picking and painting.

use glam::Vec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    pub origin: Vec3,
    /// Of unit length.
    pub direction: Vec3,
}

impl Ray {
    pub fn at(self, distance: f32) -> Vec3 {
        self.origin + distance * self.direction
    }

    /// The distance to a triangle, from either side (Möller and Trumbore 1997).
    pub fn hit_triangle(self, [a, b, c]: [Vec3; 3]) -> Option<f32> {
        let (along_b, along_c, from_a) = (b - a, c - a, self.origin - a);
        let across = self.direction.cross(along_c);
        let determinant = along_b.dot(across);
        let weight_b = from_a.dot(across) / determinant;
        let normal_part = from_a.cross(along_b);
        let weight_c = self.direction.dot(normal_part) / determinant;
        let distance = along_c.dot(normal_part) / determinant;
        (weight_b >= 0.0 && weight_c >= 0.0 && weight_b + weight_c <= 1.0 && distance > 0.0).then_some(distance)
    }

    /// The distances at which the ray enters and leaves a box, if it passes through.
    pub fn span_in_box(self, low: Vec3, high: Vec3) -> Option<[f32; 2]> {
        let [to_low, to_high] = [low, high].map(|corner| (corner - self.origin) / self.direction);
        let (enters, leaves) = (to_low.min(to_high).max_element().max(0.0), to_low.max(to_high).min_element());
        (enters < leaves).then_some([enters, leaves])
    }

    /// The middle of that way.
    pub fn middle_in_box(self, low: Vec3, high: Vec3) -> Option<Vec3> {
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
