//! A signed distance field of a solid, baked from any triangles: open, overlapping or wound either way.
//!
//! Rays vote on which nodes are inside. Then shells, and parts too thin to hold water back, are thickened, and sealed
//! cavities are filled. `water/distance_field.wgsl` samples the result on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3, Vec3Swizzles};

use super::nearest::{NOWHERE, Nodes, closest_on_triangle};
use super::rays::vote_inside;

/// A part is thick where it is this deep, in half-thicknesses.
const CORE_DEPTH: f32 = 0.75;

/// Where a field's nodes lie.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct FieldGrid {
    pub origin: Vec3,
    pub cell: f32,
    /// All zero for a field with no solid in it.
    pub nodes: UVec3,
    pub node_count: u32,
}

/// Triangles, each of which bounds a solid or else is a shell with nothing behind it.
#[derive(Clone, Copy)]
pub struct Faces<'a> {
    pub triangles: &'a [[Vec3; 3]],
    pub is_shell: &'a [bool],
}

impl Faces<'_> {
    pub(super) fn of_solids(self) -> impl Iterator<Item = [Vec3; 3]> + Clone {
        self.triangles.iter().zip(self.is_shell).filter(|(_, is_shell)| !**is_shell).map(|(triangle, _)| *triangle)
    }
}

#[derive(Default)]
pub struct DistanceField {
    pub grid: FieldGrid,
    /// Negative inside, with x fastest.
    pub distances: Vec<f32>,
    /// Whether a shell nearly encloses a space that stays open.
    pub has_hollows: bool,
    pub is_thickened: bool,
}

impl DistanceField {
    /// Bakes the part of the solid between `low` and `high`. `None` if `cancelled` says so first.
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
        let nodes = Nodes(FieldGrid { origin: low, cell, nodes: counts, node_count: counts.element_product() });
        let proceed = || (!cancelled()).then_some(());

        let mut surface = vec![NOWHERE; nodes.count()];
        for &triangle in faces.triangles {
            proceed()?;
            seed_triangle(nodes, triangle, &mut surface);
        }
        let mut inside = vote_inside(nodes, faces.of_solids());
        if !faces.is_shell.contains(&true) {
            return Self::around(nodes, surface, &inside, half_thickness, cancelled);
        }

        let hollow = Self::around(nodes, surface.clone(), &inside, half_thickness, cancelled)?;
        let mut is_enclosed = vote_inside(nodes, faces.triangles.iter().copied());
        let is_within_shell = |node: usize| is_enclosed[node] && !inside[node];
        let entered = (0..nodes.count()).filter(|&node| is_within_shell(node) && hollow.distances[node] > 0.0);
        let is_entered = flood(nodes, entered.collect(), is_within_shell);
        for (is_enclosed, is_entered) in is_enclosed.iter_mut().zip(&is_entered) {
            *is_enclosed &= !is_entered;
        }
        let has_hollows = is_entered.contains(&true);
        if (0..nodes.count()).all(|node| inside[node] || !is_enclosed[node]) {
            return Some(Self { has_hollows, ..hollow });
        }
        for (inside, is_enclosed) in inside.iter_mut().zip(is_enclosed) {
            *inside |= is_enclosed;
        }
        Some(Self { has_hollows, ..Self::around(nodes, surface, &inside, half_thickness, cancelled)? })
    }

    /// The field of the nodes that are `inside`. Those next to a triangle have their nearest point of it in `surface`.
    fn around(
        nodes: Nodes,
        mut surface: Vec<Vec3>,
        inside: &[bool],
        half_thickness: f32,
        cancelled: &dyn Fn() -> bool,
    ) -> Option<Self> {
        let proceed = || (!cancelled()).then_some(());
        close_holes(nodes, inside, &mut surface);
        nodes.spread(&mut surface);
        let signed = |node: usize| nodes.distance(node, &surface) * if inside[node] { -1.0 } else { 1.0 };
        let mut distances: Vec<f32> = (0..nodes.count()).map(signed).collect();
        proceed()?;
        let is_thickened = thicken(nodes, surface, half_thickness, &mut distances);
        proceed()?;
        fill_cavities(nodes, half_thickness, &mut distances);
        Some(Self { grid: nodes.0, distances, has_hollows: false, is_thickened })
    }

    /// The distance at `point` and its gradient, by trilinear interpolation. `None` outside the field.
    #[inline(always)]
    pub fn sample(&self, point: Vec3) -> Option<(f32, Vec3)> {
        let place = (point - self.grid.origin) / self.grid.cell;
        if !(place.cmpge(Vec3::ZERO).all() && place.cmplt(self.grid.nodes.as_vec3() - 1.0).all()) {
            return None;
        }
        let (corner, share) = (place.as_uvec3(), place - place.floor());
        let (mut distance, mut gradient) = (0.0, Vec3::ZERO);
        for offset in (0..8).map(|bits| UVec3::new(bits & 1, bits >> 1 & 1, bits >> 2)) {
            let value = self.distances[Nodes(self.grid).index(corner + offset)];
            let slopes = 2.0 * offset.as_vec3() - 1.0;
            let weights = 1.0 - offset.as_vec3() + slopes * share;
            distance += value * weights.element_product();
            gradient += value * slopes * weights.yzx() * weights.zxy();
        }
        Some((distance, gradient / self.grid.cell))
    }

    /// Infinite outside the field.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.sample(point).map_or(f32::INFINITY, |(distance, _)| distance)
    }
}

/// Gives the nodes next to a triangle their nearest point on it. A large one is halved until that is few nodes.
fn seed_triangle(nodes: Nodes, [a, b, c]: [Vec3; 3], nearest: &mut [Vec3]) {
    const LONGEST_EDGE_CELLS: f32 = 4.0;
    let Some(near) = nodes.around(a.min(b).min(c), a.max(b).max(c)) else { return };
    let by_first_edge = |turn: &[Vec3; 3]| turn[0].distance_squared(turn[1]);
    let [a, b, c] = [[b, c, a], [c, a, b]]
        .into_iter()
        .fold([a, b, c], |best, turn| if by_first_edge(&turn) > by_first_edge(&best) { turn } else { best });
    if a.distance(b) > LONGEST_EDGE_CELLS * nodes.0.cell {
        seed_triangle(nodes, [a, a.midpoint(b), c], nearest);
        return seed_triangle(nodes, [a.midpoint(b), b, c], nearest);
    }
    for node in near {
        nodes.offer(node, closest_on_triangle(nodes.position(node), [a, b, c]), nearest);
    }
}

/// Where inside meets outside with no triangle between them, as across a hole, the surface runs half way.
fn close_holes(nodes: Nodes, inside: &[bool], surface: &mut [Vec3]) {
    let is_far: Vec<bool> = (0..nodes.count()).map(|node| nodes.distance(node, surface) > nodes.0.cell).collect();
    for node in (0..nodes.count()).filter(|&node| is_far[node]) {
        for other in nodes.adjacent(node).filter(|&other| inside[other] != inside[node]) {
            nodes.offer(node, nodes.position(node).midpoint(nodes.position(other)), surface);
        }
    }
}

/// Wraps the surface in solid wherever no thick part lies under it. Returns whether that is anywhere.
fn thicken(nodes: Nodes, mut surface: Vec<Vec3>, half_thickness: f32, distances: &mut [f32]) -> bool {
    let depth = CORE_DEPTH * half_thickness;
    let mut core: Vec<Vec3> =
        (0..nodes.count()).map(|node| if distances[node] <= -depth { nodes.position(node) } else { NOWHERE }).collect();
    nodes.spread(&mut core);
    // Even the corner of a box is this close to a node of its core, so sharp edges keep their shape.
    let covered = 3f32.sqrt() * (depth + nodes.0.cell) + 0.1 * half_thickness;
    for (node, point) in surface.iter_mut().enumerate() {
        if distances[node].abs() > nodes.0.cell || point.distance(core[node]) <= covered {
            *point = NOWHERE;
        }
    }
    nodes.spread(&mut surface);
    for (node, distance) in distances.iter_mut().enumerate() {
        *distance = distance.min(nodes.distance(node, &surface) - half_thickness);
    }
    surface[0] != NOWHERE
}

/// Whether each node can be reached from `starts` through nodes that are open.
fn flood(nodes: Nodes, mut starts: Vec<usize>, is_open: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut is_reached = vec![false; nodes.count()];
    while let Some(node) = starts.pop() {
        if is_open(node) && !std::mem::replace(&mut is_reached[node], true) {
            starts.extend(nodes.adjacent(node).filter(|&other| !is_reached[other]));
        }
    }
    is_reached
}

/// Makes solid whatever cannot be reached from the field's border, such as the overlap of two closed parts.
fn fill_cavities(nodes: Nodes, depth: f32, distances: &mut [f32]) {
    let border = (0..nodes.count()).filter(|&node| nodes.is_on_border(node));
    let is_reached = flood(nodes, border.collect(), |node| distances[node] > 0.0);
    for (distance, _) in
        distances.iter_mut().zip(is_reached).filter(|(distance, is_reached)| **distance > 0.0 && !is_reached)
    {
        *distance = -depth;
    }
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;
    use crate::geometry::Shape;

    const HALF_THICKNESS: f32 = 0.1;

    fn triangles(shape: Shape) -> Vec<[Vec3; 3]> {
        let mesh = shape.mesh(2000);
        mesh.triangles.iter().map(|&triangle| mesh.corners(triangle).map(|corner| corner.as_vec3())).collect()
    }

    fn bake(triangles: &[[Vec3; 3]]) -> DistanceField {
        let faces = Faces { triangles, is_shell: &vec![false; triangles.len()] };
        DistanceField::bake(faces, [Vec3::splat(-1.5), Vec3::splat(2.0)], 0.05, HALF_THICKNESS, &|| false).unwrap()
    }

    #[test]
    fn a_sphere_with_a_hole_and_mixed_winding_has_a_spheres_distances() {
        let mut sphere = triangles(Shape::Sphere);
        sphere.retain(|triangle| triangle[0].y > -0.95);
        sphere.iter_mut().step_by(2).for_each(|triangle| triangle.swap(0, 1));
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
