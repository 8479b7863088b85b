//! Triangles for a point cloud (Sharp and Crane 2020): each point's Delaunay fan in its own tangent plane.
//!
//! They overlap, and cover the surface three times. The tufted cover does not mind.

use glam::{DMat3, DVec2, DVec3};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::{NeighbourTree, Progress};

pub const USUAL_NEIGHBOURS: usize = 30;
/// Where the neighbours lie along a scan line, the next line is looked for among so many.
const WIDEST_SEARCH: usize = 400;
/// Cosines of the angle to a line: a point under the first is off it, and one under the second lies beside it.
const OFF_THE_LINE: f64 = 0.87;
const BESIDE_THE_LINE: f64 = 0.4;
const POINTS_PER_CHUNK: usize = 4096;
/// Points are moved by up to this, so that the four corners of a grid's square agree on its diagonal.
const JITTER: f64 = 1e-10;
/// A triangle whose circumcircle has a radius of more than so many times the neighbours' reach is a sliver on the rim.
/// Most of that circle was never searched, so it may not be Delaunay at all.
const WIDEST_CIRCLE: f64 = 2.0;

/// The fans of `points`, which lie in the unit ball in Morton order. `None` if `progress` says to stop.
pub(super) fn fans(points: &[DVec3], tree: &NeighbourTree, count: usize, progress: Progress) -> Option<Vec<[u32; 3]>> {
    let jittered = |index: usize| {
        let [x, y, z, _] = bytemuck::cast::<_, [i32; 4]>(xxh3_128(&(index as u32).to_le_bytes()));
        points[index] + JITTER * glam::ivec3(x, y, z).as_dvec3() / f64::from(i32::MAX)
    };
    let jittered: Vec<DVec3> = (0..points.len()).into_par_iter().map(jittered).collect();
    let chunks_done = std::sync::atomic::AtomicUsize::new(0);
    let chunk = |first: usize| {
        let done = POINTS_PER_CHUNK * chunks_done.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        progress(done as f32 / points.len() as f32).then(|| {
            let mut triangles = Vec::new();
            for own in first..points.len().min(first + POINTS_PER_CHUNK) {
                add_fan(own, &neighbours(own, count, points, tree), &jittered, &mut triangles);
            }
            triangles
        })
    };
    let chunks: Option<Vec<_>> = (0..points.len()).into_par_iter().step_by(POINTS_PER_CHUNK).map(chunk).collect();
    Some(chunks?.concat())
}

/// The `count` nearest, or on a scan line as many more as reach the lines beside it.
/// A curve bends away gradually, so its nearest point off the line is not beside it, and it stays a curve.
fn neighbours(own: usize, count: usize, points: &[DVec3], tree: &NeighbourTree) -> Vec<u32> {
    let offset = |other: &u32| points[*other as usize] - points[own];
    let nearest = |count: usize| {
        let mut found = tree.nearest(own, count.min(points.len() - 1));
        found.retain(|other| offset(other) != DVec3::ZERO);
        found
    };
    let near = nearest(count);
    let furthest = near.iter().map(offset).max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let nearer_half = near
        .iter()
        .map(offset)
        .filter(|offset| 4.0 * offset.length_squared() < furthest.unwrap_or_default().length_squared());
    let Some(along) =
        nearer_half.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).map(DVec3::normalize)
    else {
        return near;
    };
    let cosine = |other: &u32| offset(other).normalize().dot(along).abs();
    if near.iter().filter(|other| cosine(other) < OFF_THE_LINE).count() > near.len() / 4 {
        return near;
    }
    let mut wide = nearest(WIDEST_SEARCH);
    let off_the_line = wide.iter().filter(|other| cosine(other) < OFF_THE_LINE);
    let first = off_the_line.min_by(|a, b| offset(a).length_squared().total_cmp(&offset(b).length_squared()));
    let Some(gap) = first.filter(|first| cosine(first) < BESIDE_THE_LINE).map(|first| offset(first).length()) else {
        return near;
    };
    wide.retain(|other| offset(other).length() < 1.5 * gap || near.contains(other));
    wide
}

/// Inverting the plane about the point turns its Delaunay neighbours into the corners of a convex hull.
fn add_fan(own: usize, neighbours: &[u32], points: &[DVec3], triangles: &mut Vec<[u32; 3]>) {
    let offset = |other: u32| points[other as usize] - points[own];
    let mean = neighbours.iter().map(|&other| offset(other)).sum::<DVec3>() / (neighbours.len() + 1) as f64;
    let Some(normal) = flattest_direction(neighbours.iter().map(|&other| offset(other) - mean).chain([-mean])) else {
        return;
    };
    let (across, up) = normal.any_orthonormal_pair();
    let inverted = |&other: &u32| {
        let flat = DVec2::new(offset(other).dot(across), offset(other).dot(up));
        Some((flat / flat.length_squared(), other)).filter(|(image, _)| image.is_finite())
    };
    // The origin stands for infinity, and is on the hull where the point is on the cloud's rim.
    let mut images: Vec<(DVec2, u32)> =
        neighbours.iter().filter_map(inverted).chain([(DVec2::ZERO, own as u32)]).collect();
    images.sort_unstable_by(|a, b| a.0.x.total_cmp(&b.0.x));
    let reach = neighbours.iter().map(|&other| offset(other).length()).fold(0.0, f64::max);
    for hull in [half_hull(images.iter().copied()), half_hull(images.iter().rev().copied())] {
        let opens =
            |[(a, _), (b, _)]: &&[(DVec2, u32); 2]| 2.0 * WIDEST_CIRCLE * reach * a.perp_dot(*b) > a.distance(*b);
        triangles.extend(hull.array_windows().filter(opens).map(|[(_, a), (_, b)]| [own as u32, *a, *b]));
    }
}

/// One half of Andrew's monotone chain, anticlockwise.
fn half_hull(sorted: impl Iterator<Item = (DVec2, u32)>) -> Vec<(DVec2, u32)> {
    let mut hull: Vec<(DVec2, u32)> = Vec::with_capacity(USUAL_NEIGHBOURS);
    for corner in sorted {
        while hull.last_chunk().is_some_and(|[(a, _), (b, _)]| (b - a).perp_dot(corner.0 - b) <= 0.0) {
            hull.pop();
        }
        hull.push(corner);
    }
    hull
}

/// The covariance's lowest eigenvector, which is its adjugate's highest. `None` for offsets along one line.
fn flattest_direction(offsets: impl Iterator<Item = DVec3>) -> Option<DVec3> {
    const SQUARINGS: usize = 10;
    let outer = |offset: DVec3| DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z);
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = offsets.map(outer).sum();
    let mut power = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    for _ in 0..SQUARINGS {
        power /= power.x_axis.x + power.y_axis.y + power.z_axis.z;
        power *= power;
    }
    let columns = [power.x_axis, power.y_axis, power.z_axis];
    columns.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?.try_normalize()
}
