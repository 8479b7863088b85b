//! A signed distance field of a solid, baked from any triangles: open, overlapping or wound either way.
//!
//! Rays vote on which nodes are inside. Then shells, and parts too thin to hold water back, are thickened, and sealed
//! cavities are filled. `water/distance_field.wgsl` samples the result on the GPU.

use glam::{UVec3, Vec3, Vec3Swizzles};

use super::FieldGrid;
use super::closest_point::{NO_POINT, distance_to_closest, propagate_closest, seed_triangle, update_closest};
use super::ray_parity::vote_inside;

/// The core of a part is what lies at least this deep, in half-thicknesses. A part with no core is thin.
const CORE_DEPTH: f32 = 0.75;

/// Triangles, each of which bounds a solid or else is a shell with nothing behind it.
#[derive(Clone, Copy)]
pub struct Faces<'a> {
    pub triangles: &'a [[Vec3; 3]],
    /// One flag for each triangle.
    pub is_shell: &'a [bool],
}

impl Faces<'_> {
    pub(super) fn solid_triangles(self) -> impl Iterator<Item = [Vec3; 3]> + Clone {
        self.triangles.iter().zip(self.is_shell).filter(|(_, is_shell)| !**is_shell).map(|(triangle, _)| *triangle)
    }
}

/// The signed distance to a solid's surface at each node of a grid.
#[derive(Default)]
pub struct DistanceField {
    pub grid: FieldGrid,
    /// The distance at each node, with x fastest. It is negative inside the solid.
    pub distances: Vec<f32>,
    /// Whether a shell nearly encloses a space that stays open.
    pub has_hollows: bool,
    /// Whether any shell or thin part has been thickened.
    pub is_thickened: bool,
}

impl DistanceField {
    /// Bakes the part of the solid between `low` and `high`. Returns `None` if `cancelled` says so first.
    ///
    /// Sheets and other thin parts come out `2 half_thickness` thick. A shell that nothing can enter is a solid.
    pub fn bake(
        faces: Faces,
        [low, high]: [Vec3; 2],
        cell: f32,
        half_thickness: f32,
        cancelled: &dyn Fn() -> bool,
    ) -> Option<Self> {
        let counts = ((high - low) / cell).ceil().as_uvec3().max(UVec3::ONE) + 1;
        let grid = FieldGrid::new(low, cell, counts);

        let mut closest = vec![NO_POINT; grid.count()];
        for &triangle in faces.triangles {
            if cancelled() {
                return None;
            }
            seed_triangle(grid, triangle, &mut closest);
        }
        let mut is_inside = vote_inside(grid, faces.solid_triangles());
        if !faces.is_shell.contains(&true) {
            return Self::from_inside(grid, closest, &is_inside, half_thickness, cancelled);
        }

        // With every shell hollow, find the spaces within shells that are still open after thickening.
        let hollow = Self::from_inside(grid, closest.clone(), &is_inside, half_thickness, cancelled)?;
        let is_enclosed = vote_inside(grid, faces.triangles.iter().copied());
        let is_within_shell = |node: usize| is_enclosed[node] && !is_inside[node];
        let open_nodes = (0..grid.count()).filter(|&node| is_within_shell(node) && hollow.distances[node] > 0.0);
        let is_hollow = flood_fill(grid, open_nodes.collect(), is_within_shell);
        let has_hollows = is_hollow.contains(&true);

        // Fill the other spaces within shells, and bake again if there were any.
        let mut has_filled = false;
        for (node, is_inside) in is_inside.iter_mut().enumerate() {
            if is_enclosed[node] && !is_hollow[node] && !*is_inside {
                *is_inside = true;
                has_filled = true;
            }
        }
        if !has_filled {
            return Some(Self { has_hollows, ..hollow });
        }
        Some(Self { has_hollows, ..Self::from_inside(grid, closest, &is_inside, half_thickness, cancelled)? })
    }

    /// Builds the field of the solid whose nodes are marked in `is_inside`.
    ///
    /// `closest` holds the closest point of the surface for each node next to a triangle.
    fn from_inside(
        grid: FieldGrid,
        mut closest: Vec<Vec3>,
        is_inside: &[bool],
        half_thickness: f32,
        cancelled: &dyn Fn() -> bool,
    ) -> Option<Self> {
        close_holes(grid, is_inside, &mut closest);
        propagate_closest(grid, &mut closest);
        let signed_distance =
            |node: usize| distance_to_closest(grid, node, &closest) * if is_inside[node] { -1.0 } else { 1.0 };
        let mut distances: Vec<f32> = (0..grid.count()).map(signed_distance).collect();
        if cancelled() {
            return None;
        }

        let is_thickened = thicken(grid, closest, half_thickness, &mut distances);
        if cancelled() {
            return None;
        }

        fill_cavities(grid, half_thickness, &mut distances);
        Some(Self { grid, distances, has_hollows: false, is_thickened })
    }

    /// The distance at `point` and its gradient, by trilinear interpolation. Returns `None` outside the grid.
    #[inline(always)]
    pub fn sample(&self, point: Vec3) -> Option<(f32, Vec3)> {
        let in_cells = (point - self.grid.origin) / self.grid.cell;
        if !(in_cells.cmpge(Vec3::ZERO).all() && in_cells.cmplt(self.grid.nodes.as_vec3() - 1.0).all()) {
            return None;
        }
        let corner = in_cells.as_uvec3();
        let fraction = in_cells - in_cells.floor();

        let mut distance = 0.0;
        let mut gradient = Vec3::ZERO;
        for offset in (0..8).map(|bits| UVec3::new(bits & 1, bits >> 1 & 1, bits >> 2)) {
            let value = self.distances[self.grid.index(corner + offset)];
            let slopes = 2.0 * offset.as_vec3() - 1.0;
            let weights = 1.0 - offset.as_vec3() + slopes * fraction;
            distance += value * weights.element_product();
            gradient += value * slopes * weights.yzx() * weights.zxy();
        }
        Some((distance, gradient / self.grid.cell))
    }

    /// Makes solid all that is outside `container`, which must have the same grid unless this field is empty.
    pub fn add_outside_of(&mut self, container: &Self) {
        self.grid = container.grid;
        self.distances.resize(container.distances.len(), f32::INFINITY);
        for (distance, to_container) in self.distances.iter_mut().zip(&container.distances) {
            *distance = distance.min(-to_container);
        }
    }

    /// The signed distance at `point`. It is infinite outside the grid.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.sample(point).map_or(f32::INFINITY, |(distance, _)| distance)
    }
}

/// Seeds the surface half way between inside and outside nodes that have no triangle between them, as across a hole.
fn close_holes(grid: FieldGrid, is_inside: &[bool], closest: &mut [Vec3]) {
    // A node this close to a face may count as on either side of it.
    let tolerance = 0.01 * grid.cell;
    let distances: Vec<f32> = (0..grid.count()).map(|node| distance_to_closest(grid, node, closest)).collect();
    for node in (0..grid.count()).filter(|&node| distances[node] > grid.cell) {
        let is_across_hole = |&other: &usize| is_inside[other] != is_inside[node] && distances[other] > tolerance;
        for other in grid.adjacent(node).filter(is_across_hole) {
            update_closest(grid, node, grid.position(node).midpoint(grid.position(other)), closest);
        }
    }
}

/// Wraps the surface in `half_thickness` of solid wherever no core lies under it. Returns whether that is anywhere.
fn thicken(grid: FieldGrid, mut closest: Vec<Vec3>, half_thickness: f32, distances: &mut [f32]) -> bool {
    let depth = CORE_DEPTH * half_thickness;
    let mut closest_core: Vec<Vec3> =
        (0..grid.count()).map(|node| if distances[node] <= -depth { grid.position(node) } else { NO_POINT }).collect();
    propagate_closest(grid, &mut closest_core);

    // Keep only the thin parts of the surface. Even the corner of a box is this close to a node of its core, so sharp
    // edges keep their shape.
    let max_core_distance = 3f32.sqrt() * (depth + grid.cell) + 0.1 * half_thickness;
    for (node, point) in closest.iter_mut().enumerate() {
        if distances[node].abs() > grid.cell || point.distance(closest_core[node]) <= max_core_distance {
            *point = NO_POINT;
        }
    }
    propagate_closest(grid, &mut closest);

    for (node, distance) in distances.iter_mut().enumerate() {
        *distance = distance.min(distance_to_closest(grid, node, &closest) - half_thickness);
    }
    // Any point that was kept has now reached every node.
    closest[0] != NO_POINT
}

/// For each node, whether it can be reached through open nodes from one of the nodes on the `stack`.
fn flood_fill(grid: FieldGrid, mut stack: Vec<usize>, is_open: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut is_reached = vec![false; grid.count()];
    while let Some(node) = stack.pop() {
        if is_open(node) && !is_reached[node] {
            is_reached[node] = true;
            stack.extend(grid.adjacent(node).filter(|&other| !is_reached[other]));
        }
    }
    is_reached
}

/// Makes solid whatever cannot be reached from the grid's border, such as the overlap of two closed parts.
fn fill_cavities(grid: FieldGrid, depth: f32, distances: &mut [f32]) {
    let border = (0..grid.count()).filter(|&node| grid.is_on_border(node));
    let is_reached = flood_fill(grid, border.collect(), |node| distances[node] > 0.0);
    for (distance, is_reached) in distances.iter_mut().zip(is_reached) {
        if *distance > 0.0 && !is_reached {
            *distance = -depth;
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;
    use crate::geometry::Shape;

    const HALF_THICKNESS: f32 = 0.1;

    fn triangles(shape: Shape) -> Vec<[Vec3; 3]> {
        shape.mesh(2000).triangle_corners()
    }

    fn bake(triangles: &[[Vec3; 3]]) -> DistanceField {
        let faces = Faces { triangles, is_shell: &vec![false; triangles.len()] };
        DistanceField::bake(faces, [Vec3::splat(-1.5), Vec3::splat(2.0)], 0.05, HALF_THICKNESS, &|| false).unwrap()
    }

    #[test]
    fn a_sphere_with_a_hole_and_mixed_winding_has_a_spheres_distances() {
        let mut sphere = triangles(Shape::Sphere);
        sphere.retain(|triangle| triangle[0].y > -0.95);
        for triangle in sphere.iter_mut().step_by(2) {
            triangle.swap(0, 1);
        }
        let field = bake(&sphere);
        for radius in [0.7, 0.95, 1.0, 1.05, 1.3] {
            for direction in [Vec3::X, Vec3::Y, vec3(-0.6, 0.0, 0.8), vec3(0.48, -0.6, 0.64)] {
                let (distance, gradient) = field.sample(radius * direction).unwrap();
                // The gradient is only used at the surface.
                let is_far = distance.abs() > HALF_THICKNESS;
                assert!(
                    (distance - (radius - 1.0)).abs() < 0.01 && (is_far || gradient.distance(direction) < 0.15),
                    "{radius} {direction}: {distance} {gradient}"
                );
            }
        }
        assert!(field.distance(vec3(0.0, -0.8, 0.0)) < 0.0 && field.distance(vec3(0.0, -1.1, 0.0)) > 0.0);
    }

    #[test]
    fn a_box_keeps_its_corners_and_an_overlap_is_solid() {
        let mut boxes = triangles(Shape::Box);
        boxes.extend(triangles(Shape::Box).iter().map(|triangle| triangle.map(|corner| corner + 0.52)));
        let field = bake(&boxes);
        assert!((field.distance(Vec3::splat(-1.1)) - 0.1 * 3f32.sqrt()).abs() < 0.01);
        assert!(field.distance(Vec3::splat(0.25)) < 0.0);
    }

    #[test]
    fn a_single_sheet_is_thickened() {
        let field = bake(&[[vec3(-1.0, 0.01, -1.0), vec3(1.5, 0.01, -1.0), vec3(0.0, 0.01, 1.5)]]);
        for height in [-0.3, -0.06, 0.08, 0.3f32] {
            assert!(
                (field.distance(height * Vec3::Y) - ((height - 0.01).abs() - HALF_THICKNESS)).abs() < 0.005,
                "{height}"
            );
        }
    }
}
