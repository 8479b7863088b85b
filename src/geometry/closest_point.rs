//! The closest-point transform: for each node of a grid, the closest point of a surface.
//!
//! The nodes next to the surface are seeded exactly. Sweeps then hand those points on from node to node, so the cost
//! for the other nodes does not depend on the number of triangles.

use glam::{UVec3, Vec3};

use super::FieldGrid;

/// Stands for the closest point of a node that knows of none. It is finite, so that distances stay finite.
pub(super) const NO_POINT: Vec3 = Vec3::splat(1e6);

/// The distance from `node` to its entry in `closest`.
pub(super) fn distance_to_closest(grid: FieldGrid, node: usize, closest: &[Vec3]) -> f32 {
    grid.position(node).distance(closest[node])
}

/// Makes `point` the closest point of `node` if it is closer than the present one.
pub(super) fn update_closest(grid: FieldGrid, node: usize, point: Vec3, closest: &mut [Vec3]) {
    let position = grid.position(node);
    if position.distance_squared(point) < position.distance_squared(closest[node]) {
        closest[node] = point;
    }
}

/// Gives the nodes next to a triangle their closest point on it.
///
/// A large triangle is halved across its longest edge until its bounding box holds few nodes.
pub(super) fn seed_triangle(grid: FieldGrid, [a, b, c]: [Vec3; 3], closest: &mut [Vec3]) {
    const MAX_EDGE_CELLS: f32 = 4.0;
    let Some(near_nodes) = grid.nodes_around(a.min(b).min(c), a.max(b).max(c)) else { return };

    let [a, b, c] = longest_edge_first([a, b, c]);
    if a.distance(b) > MAX_EDGE_CELLS * grid.cell {
        seed_triangle(grid, [a, a.midpoint(b), c], closest);
        seed_triangle(grid, [a.midpoint(b), b, c], closest);
        return;
    }
    for node in near_nodes {
        update_closest(grid, node, closest_on_triangle(grid.position(node), [a, b, c]), closest);
    }
}

/// Rotates a triangle's corners so that its longest edge joins the first two.
fn longest_edge_first([a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
    let mut best = [a, b, c];
    for rotated in [[b, c, a], [c, a, b]] {
        if rotated[0].distance_squared(rotated[1]) > best[0].distance_squared(best[1]) {
            best = rotated;
        }
    }
    best
}

/// Hands closest points on from node to node, sweeping forwards and backwards, until every node has a close one.
pub(super) fn propagate_closest(grid: FieldGrid, closest: &mut [Vec3]) {
    let counts = grid.nodes;
    let strides = grid.strides();
    for backwards in [false, true, false, true] {
        // Along one axis: the steps taken so far, and the coordinate that they lead to.
        let sweep = |count: u32| (0..count).map(move |step| (step, if backwards { count - 1 - step } else { step }));
        for (z_step, z) in sweep(counts.z) {
            for (y_step, y) in sweep(counts.y) {
                for (x_step, x) in sweep(counts.x) {
                    let node = grid.index(UVec3::new(x, y, z));
                    let position = grid.origin + grid.cell * UVec3::new(x, y, z).as_vec3();
                    for (step, stride) in [(x_step, strides.x), (y_step, strides.y), (z_step, strides.z)] {
                        // The first node along an axis has none behind it, and looks at itself.
                        let stride = if step == 0 { 0 } else { stride as usize };
                        let candidate = closest[if backwards { node + stride } else { node - stride }];
                        if position.distance_squared(candidate) < position.distance_squared(closest[node]) {
                            closest[node] = candidate;
                        }
                    }
                }
            }
        }
    }
}

/// The projection of `point` on the triangle's plane if that lies within it, and otherwise the closest point of an
/// edge.
pub(super) fn closest_on_triangle(point: Vec3, [a, b, c]: [Vec3; 3]) -> Vec3 {
    let normal = (b - a).cross(c - a);
    let edges = [(a, b), (b, c), (c, a)];
    if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
        return point - (point - a).project_onto(normal);
    }

    let closest_on_edge = |(from, to): (Vec3, Vec3)| {
        let fraction = (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        from.lerp(to, fraction.clamp(0.0, 1.0))
    };
    edges.map(closest_on_edge).into_iter().fold(NO_POINT, |best, other| {
        if point.distance_squared(other) < point.distance_squared(best) { other } else { best }
    })
}
