//! The extent of what is drawn.

use glam::Vec3;

/// An axis-aligned box in the coordinates of the frame, in which y is up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
    /// The radius of a sphere round the box's centre that also holds everything.
    pub radius: f32,
}

impl Bounds {
    /// The smallest box that holds `points`.
    pub fn around(points: &[Vec3]) -> Self {
        let min = points.iter().copied().fold(Vec3::INFINITY, Vec3::min);
        let max = points.iter().copied().fold(Vec3::NEG_INFINITY, Vec3::max);
        let centre = min.midpoint(max);
        let radius = points.iter().map(|point| point.distance(centre)).fold(0.0, f32::max);
        Self { min, max, radius }
    }

    pub fn centre(self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    /// The box's eight corners. Bit 0 of a corner's index picks the maximum in x, bit 1 in y and bit 2 in z.
    pub fn corners(self) -> [Vec3; 8] {
        std::array::from_fn(|index| {
            Vec3::select(glam::BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0), self.max, self.min)
        })
    }
}
