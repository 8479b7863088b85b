//! Rays along the rows of a grid, and what their crossings with a mesh say of each node.

use glam::{UVec3, Vec3, Vec3Swizzles, vec3};

use super::nearest::Nodes;

/// A node is inside if this many of its six rays cross the surface an odd number of times. Four still finds the inside
/// of a surface that is open on two sides.
const ODD_RAYS_INSIDE: u8 = 4;
/// Rays are moved off the nodes by this share of a cell, so that none runs along an edge of a box.
const RAY_OFFSET: Vec3 = vec3(1.37e-3, 2.41e-3, 0.79e-3);

/// Visits each node of each ray along each axis that crosses any triangle. It is given the axis, the node, how many
/// crossings lie behind that, and the distance in cells to each one ahead.
fn visit_rays(
    nodes: Nodes,
    triangles: impl Iterator<Item = [Vec3; 3]> + Clone,
    mut visit: impl FnMut(usize, usize, usize, &mut dyn ExactSizeIterator<Item = f64>),
) {
    for axis in 0..3 {
        // Turns the axes so that the rays run along x.
        let turned = |point: Vec3| vec3(point[axis], point[(axis + 1) % 3], point[(axis + 2) % 3]);
        let counts = turned(nodes.0.nodes.as_vec3()).as_uvec3();
        let mut crossings = vec![Vec::new(); (counts.y * counts.z) as usize];
        for triangle in triangles.clone() {
            let [a, b, c] =
                triangle.map(|corner| turned((corner - nodes.0.origin) / nodes.0.cell - RAY_OFFSET).as_dvec3());
            let (first, end) =
                (a.min(b).min(c).ceil().as_uvec3(), (a.max(b).max(c).floor() + 1.0).as_uvec3().min(counts));
            for (y, z) in (first.y..end.y).flat_map(|y| (first.z..end.z).map(move |z| (y, z))) {
                let ray = glam::dvec2(y.into(), z.into());
                let weights = glam::DVec3::from_array(
                    [(b, c), (c, a), (a, b)].map(|(from, to)| (from.yz() - ray).perp_dot(to.yz() - ray)),
                );
                if weights.min_element() > 0.0 || weights.max_element() < 0.0 {
                    crossings[(y * counts.z + z) as usize]
                        .push(weights.dot(glam::dvec3(a.x, b.x, c.x)) / weights.element_sum());
                }
            }
        }
        for (crossings, ray) in crossings.iter_mut().zip(0..).filter(|(crossings, _)| !crossings.is_empty()) {
            crossings.sort_by(f64::total_cmp);
            let mut node = UVec3::ZERO;
            (node[(axis + 1) % 3], node[(axis + 2) % 3]) = (ray / counts.z, ray % counts.z);
            for along in 0..counts.x {
                node[axis] = along;
                let behind = crossings.partition_point(|&crossing| crossing < f64::from(along));
                visit(
                    axis,
                    nodes.index(node),
                    behind,
                    &mut crossings[behind..].iter().map(|crossing| crossing - f64::from(along)),
                );
            }
        }
    }
}

/// A node is inside if most of its six rays cross the triangles an odd number of times (Nooruddin and Turk 2003).
/// Unlike a winding number, that does not depend on which way the faces point.
pub(super) fn vote_inside(nodes: Nodes, triangles: impl Iterator<Item = [Vec3; 3]> + Clone) -> Vec<bool> {
    let mut odd_rays = vec![0u8; nodes.count()];
    visit_rays(nodes, triangles, |_, node, behind, ahead| odd_rays[node] += (behind % 2 + ahead.len() % 2) as u8);
    odd_rays.into_iter().map(|odd| odd >= ODD_RAYS_INSIDE).collect()
}

/// For each node, a bit for each axis along which a triangle lies between it and the next node.
pub(super) fn blocked_steps(nodes: Nodes, triangles: &[[Vec3; 3]]) -> Vec<u8> {
    let mut blocked = vec![0u8; nodes.count()];
    visit_rays(nodes, triangles.iter().copied(), |axis, node, _, ahead| {
        blocked[node] |= u8::from(ahead.next().is_some_and(|cells| cells < 1.0)) << axis;
    });
    blocked
}
