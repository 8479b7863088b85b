//! A bounding volume hierarchy, which finds the triangles near a box or along a line.

use glam::DVec3;

use super::CONTACT_TOLERANCE;
use crate::geometry::Mesh;
use crate::geometry::ordering::morton_order;

const TRIANGLES_PER_LEAF: usize = 4;

/// The lowest and the highest corner of a box.
pub(super) type Box3 = [DVec3; 2];

/// The box round `corners`, grown by the tolerance of a contact.
pub(super) fn box_around(corners: &[DVec3]) -> Box3 {
    let [low, high] = Mesh::bounding_box_of(corners.iter().copied());
    [low - CONTACT_TOLERANCE, high + CONTACT_TOLERANCE]
}

pub(super) fn boxes_overlap([low, high]: Box3, [other_low, other_high]: Box3) -> bool {
    low.cmple(other_high).all() && high.cmpge(other_low).all()
}

/// A complete binary tree over the triangles in Morton order. Node `n` has the children `2n` and `2n + 1`.
pub(super) struct TriangleTree {
    boxes: Vec<Box3>,
    order: Vec<u32>,
}

impl TriangleTree {
    pub fn new(triangles: &[[DVec3; 3]]) -> Self {
        let order = morton_order(&Vec::from_iter(triangles.iter().map(|[a, b, c]| (a + b + c) / 3.0)));
        let leaves = order.len().div_ceil(TRIANGLES_PER_LEAF).next_power_of_two();
        let merge = |[low, high]: Box3, [other_low, other_high]: Box3| [low.min(other_low), high.max(other_high)];
        let empty = [DVec3::MAX, DVec3::MIN];

        let mut boxes = vec![empty; 2 * leaves];
        for (leaf, members) in boxes[leaves..].iter_mut().zip(order.chunks(TRIANGLES_PER_LEAF)) {
            *leaf = members.iter().map(|&triangle| box_around(&triangles[triangle as usize])).fold(empty, merge);
        }
        for node in (1..leaves).rev() {
            boxes[node] = merge(boxes[2 * node], boxes[2 * node + 1]);
        }
        Self { boxes, order }
    }

    /// Calls `visit` with the triangles of every leaf whose box, and those above it, `is_wanted`.
    fn search(&self, node: usize, is_wanted: &impl Fn(Box3) -> bool, visit: &mut impl FnMut(usize)) {
        let [low, high] = self.boxes[node];
        if low.x > high.x || !is_wanted([low, high]) {
            return;
        }
        if let Some(leaf) = node.checked_sub(self.boxes.len() / 2) {
            for &triangle in self.order[leaf * TRIANGLES_PER_LEAF..].iter().take(TRIANGLES_PER_LEAF) {
                visit(triangle as usize);
            }
        } else {
            self.search(2 * node, is_wanted, visit);
            self.search(2 * node + 1, is_wanted, visit);
        }
    }

    /// Calls `visit` with the index of every triangle that may reach into `wanted`.
    pub fn near_box(&self, wanted: Box3, mut visit: impl FnMut(usize)) {
        self.search(1, &|bounds| boxes_overlap(bounds, wanted), &mut visit);
    }

    /// Calls `visit` with the index of every triangle that the ray may meet.
    pub fn along_ray(&self, origin: DVec3, direction: DVec3, mut visit: impl FnMut(usize)) {
        let inverse = direction.recip();
        let is_met = |bounds: Box3| {
            let [to_low, to_high] = bounds.map(|corner| (corner - origin) * inverse);
            to_low.min(to_high).max_element().max(0.0) <= to_low.max(to_high).min_element()
        };
        self.search(1, &is_met, &mut visit);
    }
}
