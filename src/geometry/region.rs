//! Convex regions of space, which pick out a part of a surface.

use std::f64::consts::{PI, TAU};

use glam::DVec3;

use super::convex;

/// A ball meets a plane in a disc, which is taken as a polygon of the same area with this many sides.
const DISC_SIDES: usize = 32;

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

    /// Cuts a convex polygon into its part within the region, which may be empty, and convex parts outside it.
    pub fn partition(self, corners: &[DVec3]) -> (Vec<DVec3>, Vec<Vec<DVec3>>) {
        let planes = self.planes_across(corners);
        let is_beyond =
            |&(origin, normal): &(DVec3, DVec3)| corners.iter().all(|&corner| (corner - origin).dot(normal) > 0.0);
        if planes.is_empty() || planes.iter().any(is_beyond) {
            return (Vec::new(), vec![corners.to_vec()]);
        }

        let mut within = corners.to_vec();
        let mut outside = Vec::new();
        for (origin, normal) in planes {
            let [behind, beyond] = convex::split(&within, origin, normal, 0.0);
            within = behind;
            outside.extend(Some(beyond).filter(|beyond| !beyond.is_empty()));
        }
        (within, outside)
    }

    /// A point and the outward normal of each plane that bounds the region in the plane of `corners`.
    /// There are none if the region does not reach that plane.
    fn planes_across(self, corners: &[DVec3]) -> Vec<(DVec3, DVec3)> {
        match self {
            Self::Box { min, max } => DVec3::AXES.into_iter().flat_map(|axis| [(min, -axis), (max, axis)]).collect(),
            Self::Ball { centre, radius } => {
                let normal = convex::area_vector(corners).normalize_or(DVec3::X);
                let height = (centre - corners[0]).dot(normal);
                if convex::closest_point(corners, centre).distance(centre) > 1.01 * radius || height.abs() >= radius {
                    return Vec::new();
                }
                let half_angle = PI / DISC_SIDES as f64;
                let apothem = ((radius * radius - height * height) * half_angle / libm::tan(half_angle)).sqrt();
                let (across, up) = normal.any_orthonormal_pair();
                let plane = |side: usize| {
                    let (sine, cosine) = libm::sincos(TAU * side as f64 / DISC_SIDES as f64);
                    let outward = cosine * across + sine * up;
                    (centre + apothem * outward, outward)
                };
                (0..DISC_SIDES).map(plane).collect()
            }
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
