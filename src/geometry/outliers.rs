//! Finding the outliers of a cloud, such as a scanner's marks for no return.
//!
//! When the cloud is fitted to the unit ball, one outlier would shrink the rest, and add a huge triangle.

use glam::DVec3;

/// A point is an outlier if it lies this many times further from the median than the bulk of the cloud does.
const OUTLIER_DISTANCE_RATIO: f64 = 20.0;
/// The fraction of the points that makes up the bulk of a cloud.
const BULK_QUANTILE: f64 = 0.99;
/// The spacing of a cloud round a point is the distance to its nth nearest neighbour, with this n.
const SPACING_NEIGHBOUR: usize = 4;
/// A single point at the origin is a mark for no return if it lies more than this many spacings from the cloud.
const SINGLE_ORIGIN_SPACINGS: f64 = 10.0;
/// Repeated points at the origin are marks for no return if they lie more than this many spacings from the cloud.
const REPEATED_ORIGIN_SPACINGS: f64 = 2.0;

/// The used points that lie far from all the rest.
pub(super) fn far_points(positions: &[DVec3], is_used: &[bool]) -> Vec<usize> {
    const MAX_SAMPLES: usize = 4096;
    let used = || (0..positions.len()).filter(|&point| is_used[point]);
    let quantile = |fraction: f64, value: &dyn Fn(DVec3) -> f64| {
        let mut values: Vec<f64> =
            used().step_by(positions.len().div_ceil(MAX_SAMPLES)).map(|point| value(positions[point])).collect();
        values.sort_unstable_by(f64::total_cmp);
        values.get((fraction * values.len() as f64) as usize).copied().unwrap_or(f64::NAN)
    };

    let centre = DVec3::from_array([0, 1, 2].map(|axis| quantile(0.5, &|position| position[axis])));
    let max_distance = OUTLIER_DISTANCE_RATIO * quantile(BULK_QUANTILE, &|position| position.distance(centre));
    used().filter(|&point| max_distance > 0.0 && positions[point].distance(centre) > max_distance).collect()
}

/// The points at the origin, if that lies off the cloud: a depth camera writes it for a pixel with no return.
pub(super) fn empty_returns(positions: &[DVec3]) -> Vec<usize> {
    let at_origin: Vec<usize> = (0..positions.len()).filter(|&point| positions[point] == DVec3::ZERO).collect();
    if at_origin.is_empty() {
        return at_origin;
    }

    let others = positions.iter().filter(|position| position.is_finite() && **position != DVec3::ZERO);
    let Some(nearest) = others.clone().min_by(|a, b| a.length_squared().total_cmp(&b.length_squared())) else {
        return Vec::new();
    };
    let mut gaps: Vec<f64> = others.map(|other| other.distance(*nearest)).filter(|gap| *gap > 0.0).collect();
    if gaps.len() < SPACING_NEIGHBOUR {
        return Vec::new();
    }
    let spacing = *gaps.select_nth_unstable_by(SPACING_NEIGHBOUR - 1, f64::total_cmp).1;

    let min_spacings = if at_origin.len() > 1 { REPEATED_ORIGIN_SPACINGS } else { SINGLE_ORIGIN_SPACINGS };
    let is_off_the_cloud = nearest.length() > min_spacings * spacing;
    if is_off_the_cloud { at_origin } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use super::*;

    #[test]
    fn the_origin_is_left_out_only_where_it_lies_off_the_cloud() {
        let grid = |depth: f64| (0..100).map(move |index| dvec3(f64::from(index % 10), f64::from(index / 10), depth));
        let with_origins = |depth, count| grid(depth).chain(vec![DVec3::ZERO; count]).collect::<Vec<_>>();
        assert_eq!(empty_returns(&with_origins(5.0, 3)), [100, 101, 102]);
        assert_eq!(empty_returns(&with_origins(50.0, 1)), [100]);
        assert!(empty_returns(&with_origins(0.0, 3)).is_empty());
    }
}
