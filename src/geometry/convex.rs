//! Flat convex polygons in space, each given by its corners in order.

use glam::DVec3;

/// The vector that is normal to the polygon, and as long as its area.
pub fn area_vector(corners: &[DVec3]) -> DVec3 {
    fan(corners).map(|[a, b, c]| (b - a).cross(c - a)).sum::<DVec3>() / 2.0
}

pub fn centroid(corners: &[DVec3]) -> DVec3 {
    let mut moment = DVec3::ZERO;
    let mut total = 0.0;
    for [a, b, c] in fan(corners) {
        let weight = (b - a).cross(c - a).length();
        moment += weight * (a + b + c) / 3.0;
        total += weight;
    }
    if total > 0.0 { moment / total } else { corners[0] }
}

/// The triangles from the first corner to each side that does not touch it.
pub fn fan(corners: &[DVec3]) -> impl Iterator<Item = [DVec3; 3]> {
    corners.array_windows().skip(1).map(|&[second, third]| [corners[0], second, third])
}

/// Each side, from one corner to the next.
pub fn sides<T: Copy>(corners: &[T]) -> impl Iterator<Item = [T; 2]> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

/// The parts where `height` is below and above 0. A part that lies within `tolerance` of 0 is empty.
///
/// `crossing` places the point where a side crosses, given its lower end, its upper end and the fraction between them.
/// Two polygons that share a side therefore get the same point.
pub fn split_by<T: Copy>(
    corners: &[T],
    height: impl Fn(T) -> f64,
    tolerance: f64,
    crossing: impl Fn(T, T, f64) -> T,
) -> [Vec<T>; 2] {
    if corners.iter().all(|&corner| height(corner) <= tolerance) {
        return [corners.to_vec(), Vec::new()];
    }
    if corners.iter().all(|&corner| height(corner) >= -tolerance) {
        return [Vec::new(), corners.to_vec()];
    }

    let mut below = Vec::with_capacity(corners.len() + 1);
    let mut above = Vec::with_capacity(corners.len() + 1);
    for [from, to] in sides(corners) {
        let from_height = height(from);
        if from_height <= tolerance {
            below.push(from);
        }
        if from_height >= -tolerance {
            above.push(from);
        }
        let [low, high] = if from_height < height(to) { [from, to] } else { [to, from] };
        if height(low) < -tolerance && height(high) > tolerance {
            let point = crossing(low, high, height(low) / (height(low) - height(high)));
            below.push(point);
            above.push(point);
        }
    }
    [below, above]
}

/// The parts behind and in front of the plane through `origin` with the unit `normal`.
pub fn split(corners: &[DVec3], origin: DVec3, normal: DVec3, tolerance: f64) -> [Vec<DVec3>; 2] {
    split_by(
        corners,
        |corner| (corner - origin).dot(normal),
        tolerance,
        |low, high, fraction| low + fraction * (high - low),
    )
}

/// The parts below and above the coordinate `level` along `axis`. The new corners have exactly that coordinate.
pub fn split_at_level(corners: &[DVec3], axis: usize, level: f64) -> [Vec<DVec3>; 2] {
    let crossing = |low: DVec3, high: DVec3, fraction: f64| {
        let mut point = low + fraction * (high - low);
        point[axis] = level;
        point
    };
    split_by(corners, |corner| corner[axis] - level, 0.0, crossing)
}

/// The polygon's point that is closest to `point`.
pub fn closest_point(corners: &[DVec3], point: DVec3) -> DVec3 {
    let normal = area_vector(corners);
    if sides(corners).all(|[from, to]| (to - from).cross(point - from).dot(normal) > 0.0) {
        return point - (point - corners[0]).project_onto(normal);
    }
    let on_side = |[from, to]: [DVec3; 2]| {
        let fraction = (point - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
        from.lerp(to, fraction.clamp(0.0, 1.0))
    };
    sides(corners)
        .map(on_side)
        .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
        .unwrap_or(point)
}

/// The weights of a triangle's corners at `point`, which lies in it.
pub fn barycentric([a, b, c]: [DVec3; 3], point: DVec3) -> [f64; 3] {
    let areas = [[b, c], [c, a], [a, b]].map(|[from, to]| (from - point).cross(to - point).length());
    let total: f64 = areas.iter().sum();
    if total > 0.0 { areas.map(|area| area / total) } else { [1.0 / 3.0; 3] }
}
