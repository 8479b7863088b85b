//! A regular grid of nodes in space, and the arithmetic between a node's index, coordinates and position.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3};

/// Where a field's nodes lie. They are numbered with x fastest. `water/types.wgsl` declares the same layout.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct FieldGrid {
    /// The position of the first node.
    pub origin: Vec3,
    /// The distance between adjacent nodes.
    pub cell: f32,
    /// The number of nodes along each axis. All are zero for a field with no solid in it.
    pub nodes: UVec3,
    pub node_count: u32,
}

impl FieldGrid {
    pub(super) fn new(origin: Vec3, cell: f32, nodes: UVec3) -> Self {
        Self { origin, cell, nodes, node_count: nodes.element_product() }
    }

    /// The number of nodes.
    pub(super) fn count(self) -> usize {
        self.node_count as usize
    }

    #[inline(always)]
    pub(super) fn index(self, coordinates: UVec3) -> usize {
        coordinates.dot(self.strides()) as usize
    }

    /// How far a node's index moves for a step along each axis.
    #[inline(always)]
    pub(super) fn strides(self) -> UVec3 {
        UVec3::new(1, self.nodes.x, self.nodes.x * self.nodes.y)
    }

    fn coordinates(self, node: usize) -> UVec3 {
        UVec3::splat(node as u32) / self.strides() % self.nodes
    }

    pub fn position(self, node: usize) -> Vec3 {
        self.origin + self.cell * self.coordinates(node).as_vec3()
    }

    /// Whether any of the grid is within `distance` of `point` along every axis.
    pub fn is_within(self, distance: f32, point: Vec3) -> bool {
        let nearest = point.clamp(self.origin, self.origin + self.cell * self.nodes.as_vec3());
        self.node_count > 0 && (point - nearest).abs().max_element() < distance
    }

    /// The node that is nearest to `point`, which may lie outside the grid.
    pub fn nearest_node(self, point: Vec3) -> usize {
        self.index(((point - self.origin) / self.cell + 0.5).as_uvec3().min(self.nodes - 1))
    }

    pub(super) fn is_on_border(self, node: usize) -> bool {
        let coordinates = self.coordinates(node);
        coordinates.min(self.nodes - 1 - coordinates).min_element() == 0
    }

    /// The up to six nodes next to `node`.
    pub(super) fn adjacent(self, node: usize) -> impl Iterator<Item = usize> {
        let coordinates = self.coordinates(node);
        let strides = self.strides();
        (0..3).flat_map(move |axis| {
            let before = (coordinates[axis] > 0).then(|| node - strides[axis] as usize);
            let after = (coordinates[axis] + 1 < self.nodes[axis]).then(|| node + strides[axis] as usize);
            before.into_iter().chain(after)
        })
    }

    /// The nodes of the cells that the box from `low` to `high` touches, or `None` if there are none.
    pub fn nodes_around(self, low: Vec3, high: Vec3) -> Option<impl Iterator<Item = usize>> {
        let [low, high] = [low, high].map(|corner| (corner - self.origin) / self.cell);
        let first = (low.ceil() - 1.0).as_uvec3();
        let end = (high.floor() + 2.0).as_uvec3().min(self.nodes);
        if !first.cmplt(end).all() {
            return None;
        }
        let rows = (first.z..end.z).flat_map(move |z| (first.y..end.y).map(move |y| self.index(UVec3::new(0, y, z))));
        Some(rows.flat_map(move |row| row + first.x as usize..row + end.x as usize))
    }
}
