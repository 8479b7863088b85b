//! Convex regions of space, which pick out a part of a surface.

use glam::DVec3;

#[derive(Clone, Copy, Debug)]
pub enum Region {
    Ball { centre: DVec3, radius: f64 },
    Box { min: DVec3, max: DVec3 },
}

impl Region {
    /// Converts the region to coordinates in which `origin` is 0 and `unit` is 1, and grows it by `margin` of those.
    pub fn rescaled(self, origin: DVec3, unit: f64, margin: f64) -> Self {
        match self {
            Self::Ball { centre, radius } => {
                Self::Ball { centre: (centre - origin) / unit, radius: radius / unit + margin }
            }
            Self::Box { min, max } => {
                Self::Box { min: (min - origin) / unit - margin, max: (max - origin) / unit + margin }
            }
        }
    }

    /// The distance from `point` to the region, which is 0 within it.
    pub fn distance(self, point: DVec3) -> f64 {
        match self {
            Self::Ball { centre, radius } => (point.distance(centre) - radius).max(0.0),
            Self::Box { min, max } => (min - point).max(point - max).max(DVec3::ZERO).length(),
        }
    }

    pub fn contains(self, point: DVec3) -> bool {
        self.distance(point) == 0.0
    }

    /// A ball's diameter, or a box's longest side.
    pub fn width(self) -> f64 {
        match self {
            Self::Ball { radius, .. } => 2.0 * radius,
            Self::Box { min, max } => (max - min).max_element(),
        }
    }

    /// The fractions of the way along a segment at which it enters and leaves the region, if it meets the region.
    pub fn crossing(self, [from, to]: [DVec3; 2]) -> Option<[f64; 2]> {
        let along = to - from;
        let [enters, leaves] = match self {
            Self::Ball { centre, radius } => {
                let nearest = (centre - from).dot(along) / along.length_squared();
                let squared_half_chord = radius * radius - centre.distance_squared(from + nearest * along);
                let meets_line = squared_half_chord >= 0.0;
                if !meets_line {
                    return None;
                }
                let half_chord = squared_half_chord.sqrt() / along.length();
                [nearest - half_chord, nearest + half_chord]
            }
            Self::Box { min, max } => {
                let [at_min, at_max] = [min, max].map(|corner| (corner - from) / along);
                [at_min.min(at_max).max_element(), at_min.max(at_max).min_element()]
            }
        };
        (enters <= leaves && enters <= 1.0 && leaves >= 0.0).then(|| [enters.max(0.0), leaves.min(1.0)])
    }
}
