//! Triangles for a point cloud (Sharp and Crane 2020): each point's Delaunay fan in its own tangent plane.
//!
//! The fans overlap, and cover the surface three times. That does no harm, since the tufted cover accepts any
//! triangles.

use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{DMat3, DVec2, DVec3};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::{NeighbourTree, Progress};

/// The default number of neighbours from which a point's fan is built.
pub const DEFAULT_NEIGHBOURS: usize = 30;
/// Where a point's neighbours lie along a scan line, the next line is looked for among this many.
const MAX_SEARCHED_NEIGHBOURS: usize = 400;
/// A neighbour is off a scan line if the cosine of its angle to the line is below this.
const OFF_LINE_COSINE: f64 = 0.87;
/// A neighbour lies beside a point, on the next scan line, if the cosine of its angle to the line is below this.
const BESIDE_LINE_COSINE: f64 = 0.4;
/// On a scan line, the neighbourhood's radius is this many times the gap to the next line.
const RADIUS_OVER_LINE_GAP: f64 = 1.5;
const POINTS_PER_CHUNK: usize = 4096;
/// Points are moved by up to this distance on each axis, so that the corners of a grid's square agree on its diagonal.
const JITTER: f64 = 1e-10;
/// A triangle whose circumradius is more than this many times the neighbourhood's radius is a sliver on the boundary.
/// Most of its circle was never searched, so it may not be Delaunay at all.
const MAX_CIRCUMRADIUS_RATIO: f64 = 2.0;

/// A point's image under inversion in the tangent plane, and its index in the cloud.
type InvertedPoint = (DVec2, u32);

/// The triangles of every point's fan. Returns `None` if `progress` says to stop.
///
/// `points` lie in the unit ball, in Morton order.
pub(super) fn delaunay_fans(
    points: &[DVec3],
    tree: &NeighbourTree,
    neighbour_count: usize,
    progress: Progress,
) -> Option<Vec<[u32; 3]>> {
    let jitter = |index: usize| {
        let [x, y, z, _] = bytemuck::cast::<_, [i32; 4]>(xxh3_128(&(index as u32).to_le_bytes()));
        points[index] + JITTER * glam::ivec3(x, y, z).as_dvec3() / f64::from(i32::MAX)
    };
    let jittered: Vec<DVec3> = (0..points.len()).into_par_iter().map(jitter).collect();

    let chunks_begun = AtomicUsize::new(0);
    let fans_of_chunk = |first: usize| {
        let points_done = POINTS_PER_CHUNK * chunks_begun.fetch_add(1, Ordering::Relaxed);
        if !progress(points_done as f32 / points.len() as f32) {
            return None;
        }
        let mut triangles = Vec::new();
        for centre in first..points.len().min(first + POINTS_PER_CHUNK) {
            let neighbours = neighbourhood(centre, neighbour_count, points, tree);
            add_fan(centre, &neighbours, &jittered, &mut triangles);
        }
        Some(triangles)
    };
    let chunks: Option<Vec<_>> =
        (0..points.len()).into_par_iter().step_by(POINTS_PER_CHUNK).map(fans_of_chunk).collect();
    Some(chunks?.concat())
}

/// The `count` points nearest to `centre`. If those lie along a scan line, also enough to reach the lines beside it.
///
/// A curve bends away gradually, so its nearest point off the line is not beside it, and it stays a curve.
fn neighbourhood(centre: usize, count: usize, points: &[DVec3], tree: &NeighbourTree) -> Vec<u32> {
    let offset = |other: &u32| points[*other as usize] - points[centre];
    let nearest = |count: usize| {
        let mut found = tree.nearest(centre, count.min(points.len() - 1));
        found.retain(|other| offset(other) != DVec3::ZERO);
        found
    };
    let near = nearest(count);

    // A scan line would run towards the furthest neighbour within half of the neighbourhood's radius.
    let radius_squared = longest(near.iter().map(offset)).unwrap_or_default().length_squared();
    let inner_offsets = near.iter().map(offset).filter(|offset| 4.0 * offset.length_squared() < radius_squared);
    let Some(line_direction) = longest(inner_offsets).map(DVec3::normalize) else {
        return near;
    };
    let cosine = |other: &u32| offset(other).normalize().dot(line_direction).abs();
    if near.iter().filter(|other| cosine(other) < OFF_LINE_COSINE).count() > near.len() / 4 {
        return near;
    }

    let mut wide = nearest(MAX_SEARCHED_NEIGHBOURS);
    let off_line = wide.iter().filter(|other| cosine(other) < OFF_LINE_COSINE);
    let nearest_off_line = off_line.min_by(|a, b| offset(a).length_squared().total_cmp(&offset(b).length_squared()));
    let line_gap = match nearest_off_line {
        Some(other) if cosine(other) < BESIDE_LINE_COSINE => offset(other).length(),
        _ => return near,
    };
    wide.retain(|other| offset(other).length() < RADIUS_OVER_LINE_GAP * line_gap || near.contains(other));
    wide
}

fn longest(vectors: impl Iterator<Item = DVec3>) -> Option<DVec3> {
    vectors.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
}

/// Appends the Delaunay triangles round `centre`, found in the plane that best fits it and its `neighbours`.
///
/// Inverting that plane about the point turns its Delaunay neighbours into the corners of a convex hull.
fn add_fan(centre: usize, neighbours: &[u32], points: &[DVec3], triangles: &mut Vec<[u32; 3]>) {
    let offset = |other: u32| points[other as usize] - points[centre];
    let mean = neighbours.iter().map(|&other| offset(other)).sum::<DVec3>() / (neighbours.len() + 1) as f64;
    let Some(normal) = fitted_normal(neighbours.iter().map(|&other| offset(other) - mean).chain([-mean])) else {
        return;
    };

    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let invert = |&other: &u32| {
        let projected = DVec2::new(offset(other).dot(tangent), offset(other).dot(bitangent));
        let image = projected / projected.length_squared();
        image.is_finite().then_some((image, other))
    };
    // The origin stands for infinity, and is on the hull where the point is on the cloud's boundary.
    let mut images: Vec<InvertedPoint> =
        neighbours.iter().filter_map(invert).chain([(DVec2::ZERO, centre as u32)]).collect();
    images.sort_unstable_by(|a, b| a.0.x.total_cmp(&b.0.x));

    // A hull edge at distance d from the origin is the image of a circumcircle of radius 1 / 2d.
    let radius = neighbours.iter().map(|&other| offset(other).length()).fold(0.0, f64::max);
    for hull in [half_hull(images.iter().copied()), half_hull(images.iter().rev().copied())] {
        for &[(image_a, a), (image_b, b)] in hull.array_windows() {
            if 2.0 * MAX_CIRCUMRADIUS_RATIO * radius * image_a.perp_dot(image_b) > image_a.distance(image_b) {
                triangles.push([centre as u32, a, b]);
            }
        }
    }
}

/// The lower or upper half of the convex hull of points that are sorted by x, anticlockwise (Andrew's monotone chain).
fn half_hull(sorted: impl Iterator<Item = InvertedPoint>) -> Vec<InvertedPoint> {
    let mut hull: Vec<InvertedPoint> = Vec::with_capacity(DEFAULT_NEIGHBOURS);
    for corner in sorted {
        while hull.last_chunk().is_some_and(|[(a, _), (b, _)]| (b - a).perp_dot(corner.0 - b) <= 0.0) {
            hull.pop();
        }
        hull.push(corner);
    }
    hull
}

/// The normal of the plane that best fits `offsets` from their mean. Returns `None` if they lie along one line.
///
/// That is the covariance's lowest eigenvector, which is its adjugate's highest, and so is found by repeated squaring.
fn fitted_normal(offsets: impl Iterator<Item = DVec3>) -> Option<DVec3> {
    const SQUARINGS: usize = 10;
    let outer_product = |offset: DVec3| DMat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z);
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = offsets.map(outer_product).sum();

    let mut power = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    for _ in 0..SQUARINGS {
        power /= power.x_axis.x + power.y_axis.y + power.z_axis.z;
        power *= power;
    }
    longest([power.x_axis, power.y_axis, power.z_axis].into_iter())?.try_normalize()
}
