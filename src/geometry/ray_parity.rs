//! Casting rays along the rows of a grid, to find which nodes are inside a mesh and which steps cross its surface.

use glam::{DVec3, UVec3, Vec3, Vec3Swizzles, dvec2, dvec3, vec3};

use super::FieldGrid;

/// A node is inside if at least this many of its six rays cross the surface an odd number of times. Four still finds
/// the inside of a surface that is open on two sides.
const MIN_ODD_RAYS: u8 = 4;
/// Rays are moved off the nodes by this fraction of a cell, so that none runs along an edge of a box.
const RAY_OFFSET: Vec3 = vec3(1.37e-3, 2.41e-3, 0.79e-3);

/// Cycles a vector's components so that the one along `axis` comes first.
fn with_axis_first(vector: Vec3, axis: usize) -> Vec3 {
    vec3(vector[axis], vector[(axis + 1) % 3], vector[(axis + 2) % 3])
}

/// For each ray along `axis`, where it crosses the triangles, in cells from its first node and in no order.
///
/// The axes are cycled so that the rays run along x. `counts` are the grid's node counts in those axes, and the ray
/// through `(y, z)` has the index `y * counts.z + z`.
fn find_crossings(
    grid: FieldGrid,
    triangles: impl Iterator<Item = [Vec3; 3]>,
    axis: usize,
    counts: UVec3,
) -> Vec<Vec<f64>> {
    let in_cells = |corner: Vec3| with_axis_first((corner - grid.origin) / grid.cell - RAY_OFFSET, axis).as_dvec3();
    let mut crossings = vec![Vec::new(); (counts.y * counts.z) as usize];
    for triangle in triangles {
        let [a, b, c] = triangle.map(in_cells);
        let first = a.min(b).min(c).ceil().as_uvec3();
        let end = (a.max(b).max(c).floor() + 1.0).as_uvec3().min(counts);
        for (y, z) in (first.y..end.y).flat_map(|y| (first.z..end.z).map(move |z| (y, z))) {
            // The ray's barycentric weights, not normalised, have one sign where it passes through the triangle.
            let ray = dvec2(y.into(), z.into());
            let edges = [(b, c), (c, a), (a, b)];
            let weights = DVec3::from_array(edges.map(|(from, to)| (from.yz() - ray).perp_dot(to.yz() - ray)));

            // A ray through an edge counts as slightly to one side, so that it crosses exactly one of the two triangles.
            let sides = DVec3::from_array(std::array::from_fn(|edge| {
                let (from, to) = edges[edge];
                [weights[edge], from.z - to.z, to.y - from.y].into_iter().find(|term| *term != 0.0).unwrap_or(0.0)
            }));
            if sides.min_element() > 0.0 || sides.max_element() < 0.0 {
                let x = weights.dot(dvec3(a.x, b.x, c.x)) / weights.element_sum();
                crossings[(y * counts.z + z) as usize].push(x);
            }
        }
    }
    crossings
}

/// Calls `visit` for each node of each ray, along each axis, that crosses any triangle.
///
/// Its arguments are the axis, the node, the number of crossings behind the node, and the distance in cells to each
/// crossing ahead, nearest first.
fn visit_rays(
    grid: FieldGrid,
    triangles: impl Iterator<Item = [Vec3; 3]> + Clone,
    mut visit: impl FnMut(usize, usize, usize, &mut dyn ExactSizeIterator<Item = f64>),
) {
    for axis in 0..3 {
        let counts = with_axis_first(grid.nodes.as_vec3(), axis).as_uvec3();
        let mut rays = find_crossings(grid, triangles.clone(), axis, counts);
        for (crossings, ray) in rays.iter_mut().zip(0..).filter(|(crossings, _)| !crossings.is_empty()) {
            crossings.sort_by(f64::total_cmp);
            let mut coordinates = UVec3::ZERO;
            coordinates[(axis + 1) % 3] = ray / counts.z;
            coordinates[(axis + 2) % 3] = ray % counts.z;
            for along in 0..counts.x {
                coordinates[axis] = along;
                let behind = crossings.partition_point(|&crossing| crossing < f64::from(along));
                let mut ahead = crossings[behind..].iter().map(|crossing| crossing - f64::from(along));
                visit(axis, grid.index(coordinates), behind, &mut ahead);
            }
        }
    }
}

/// For each node, whether most of its six rays cross the triangles an odd number of times (Nooruddin and Turk 2003).
/// Unlike a winding number, that does not depend on which way the faces point.
pub(super) fn vote_inside(grid: FieldGrid, triangles: impl Iterator<Item = [Vec3; 3]> + Clone) -> Vec<bool> {
    let mut odd_rays = vec![0u8; grid.count()];
    visit_rays(grid, triangles, |_, node, behind, ahead| odd_rays[node] += (behind % 2 + ahead.len() % 2) as u8);
    odd_rays.into_iter().map(|odd| odd >= MIN_ODD_RAYS).collect()
}

/// For each node, a bit for each axis along which a triangle lies between it and the next node.
pub(super) fn blocked_steps(grid: FieldGrid, triangles: &[[Vec3; 3]]) -> Vec<u8> {
    let mut blocked = vec![0u8; grid.count()];
    visit_rays(grid, triangles.iter().copied(), |axis, node, _, ahead| {
        blocked[node] |= u8::from(ahead.next().is_some_and(|cells| cells < 1.0)) << axis;
    });
    blocked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ray_through_an_edge_or_a_vertex_crosses_the_surface_once() {
        let grid = FieldGrid::new(Vec3::ZERO, 1.0, UVec3::splat(3));
        // A fan of eight triangles round the middle ray, whose edges run through the other eight.
        let point = |y: f32, z: f32| vec3(0.5, y, z) + RAY_OFFSET;
        let rim = [[0.0, 0.0], [0.0, 1.0], [0.0, 2.0], [1.0, 2.0], [2.0, 2.0], [2.0, 1.0], [2.0, 0.0], [1.0, 0.0]];
        let rim = rim.map(|[y, z]| point(2.0 * y - 1.0, 2.0 * z - 1.0));
        let fan = (0..8).map(|index| [point(1.0, 1.0), rim[index], rim[(index + 1) % 8]]);
        assert!(find_crossings(grid, fan, 0, grid.nodes).iter().all(|crossings| crossings.len() == 1));
    }
}
