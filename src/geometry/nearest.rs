//! A grid of nodes that each know their nearest point of some set.

use glam::{UVec3, Vec3};

use super::FieldGrid;

/// The nearest point of a node that knows of none. It is finite, so that distances stay so.
pub(super) const NOWHERE: Vec3 = Vec3::splat(1e6);

/// Nodes are numbered with x fastest.
#[derive(Clone, Copy)]
pub(super) struct Nodes(pub FieldGrid);

impl Nodes {
    pub fn count(self) -> usize {
        self.0.node_count as usize
    }

    #[inline(always)]
    pub fn index(self, node: UVec3) -> usize {
        node.dot(self.strides()) as usize
    }

    #[inline(always)]
    fn strides(self) -> UVec3 {
        UVec3::new(1, self.0.nodes.x, self.0.nodes.x * self.0.nodes.y)
    }

    fn coordinates(self, node: usize) -> UVec3 {
        UVec3::splat(node as u32) / self.strides() % self.0.nodes
    }

    pub fn position(self, node: usize) -> Vec3 {
        self.0.origin + self.0.cell * self.coordinates(node).as_vec3()
    }

    pub fn distance(self, node: usize, nearest: &[Vec3]) -> f32 {
        self.position(node).distance(nearest[node])
    }

    pub fn is_on_border(self, node: usize) -> bool {
        let coordinates = self.coordinates(node);
        coordinates.min(self.0.nodes - 1 - coordinates).min_element() == 0
    }

    /// The up to six nodes next to `node`.
    pub fn adjacent(self, node: usize) -> impl Iterator<Item = usize> {
        let (coordinates, strides) = (self.coordinates(node), self.strides());
        (0..3).flat_map(move |axis| {
            let before = (coordinates[axis] > 0).then(|| node - strides[axis] as usize);
            before
                .into_iter()
                .chain((coordinates[axis] + 1 < self.0.nodes[axis]).then(|| node + strides[axis] as usize))
        })
    }

    /// The nodes of the cells that a box touches, if there are any.
    pub fn around(self, low: Vec3, high: Vec3) -> Option<impl Iterator<Item = usize>> {
        let [low, high] = [low, high].map(|corner| (corner - self.0.origin) / self.0.cell);
        let (first, end) = ((low.ceil() - 1.0).as_uvec3(), (high.floor() + 2.0).as_uvec3().min(self.0.nodes));
        let rows = (first.z..end.z).flat_map(move |z| (first.y..end.y).map(move |y| self.index(UVec3::new(0, y, z))));
        first.cmplt(end).all().then(|| rows.flat_map(move |row| row + first.x as usize..row + end.x as usize))
    }

    /// Makes `point` the nearest of `node` if it is nearer.
    pub fn offer(self, node: usize, point: Vec3, nearest: &mut [Vec3]) {
        let position = self.position(node);
        if position.distance_squared(point) < position.distance_squared(nearest[node]) {
            nearest[node] = point;
        }
    }

    /// Hands nearest points on from node to node, sweeping forwards and backwards, until every node has a close one.
    pub fn spread(self, nearest: &mut [Vec3]) {
        let (counts, strides) = (self.0.nodes, self.strides());
        for backwards in [false, true, false, true] {
            let ordered =
                |count: u32| (0..count).map(move |step| (step, if backwards { count - 1 - step } else { step }));
            for (z_done, z) in ordered(counts.z) {
                for (y_done, y) in ordered(counts.y) {
                    for (x_done, x) in ordered(counts.x) {
                        let (node, position) = (
                            self.index(UVec3::new(x, y, z)),
                            self.0.origin + self.0.cell * UVec3::new(x, y, z).as_vec3(),
                        );
                        for (done, stride) in [(x_done, strides.x), (y_done, strides.y), (z_done, strides.z)] {
                            let stride = if done == 0 { 0 } else { stride as usize };
                            let offered = nearest[if backwards { node + stride } else { node - stride }];
                            if position.distance_squared(offered) < position.distance_squared(nearest[node]) {
                                nearest[node] = offered;
                            }
                        }
                    }
                }
            }
        }
    }
}

/// The foot of `point` on the triangle's plane if that lies within it, and otherwise the nearest point of an edge.
pub(super) fn closest_on_triangle(point: Vec3, [a, b, c]: [Vec3; 3]) -> Vec3 {
    let (normal, edges) = ((b - a).cross(c - a), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) > 0.0) {
        return point - (point - a).project_onto(normal);
    }
    let on_edge = |(from, to): (Vec3, Vec3)| {
        let share = (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        from.lerp(to, share.clamp(0.0, 1.0))
    };
    edges.map(on_edge).into_iter().fold(NOWHERE, |best, other| {
        if point.distance_squared(other) < point.distance_squared(best) { other } else { best }
    })
}
