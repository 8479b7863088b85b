//! Finding a gap between obstacles that a lattice of particles is too coarse to pass.
//!
//! Fronts spread from the wet sites into the space that is free in the mesh but dry in the lattice, on a finer grid.
//! A gap is sealed where two fronts meet whose sites are far apart for the water, or where one finds a filled chamber.

use std::collections::VecDeque;

use glam::{IVec3, UVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::nearest::{Nodes, closest_on_triangle};
use super::rays::{blocked_steps, vote_inside};
use super::{DistanceField, Faces, FieldGrid};

/// The finer grid has so many nodes to a spacing, or fewer where it would have more than so many in all.
const NODES_PER_SPACING: f32 = 8.0;
const MAX_NODES: f32 = 4e6;
/// A gap matters if the water's way round is longer than twice the way through, and so many spacings more.
const MIN_DETOUR: f32 = 6.0;
/// Only a front that has come so many spacings can be in a chamber.
const CHAMBER_DEPTH: f32 = 2.5;
/// A gap is measured along so many paths, each at so many nodes, within so many spacings of where it was first found.
const MEASURED_PATHS: usize = 48;
const MEASURED_NODES: usize = 12;
const MEASURED_REACH: f32 = 4.0;
const UNREACHED: u32 = u32::MAX;

pub struct Passage {
    pub position: Vec3,
    pub width: f32,
}

struct Fronts<'a> {
    nodes: Nodes,
    spacing: f32,
    is_wet: &'a dyn Fn(UVec3) -> bool,
    /// For each node that has been reached, the one that it was reached from. A node in a wet site has itself.
    parents: Vec<u32>,
    /// For two sites, whether the water's way between them is long.
    detours: FxHashMap<[IVec3; 2], bool>,
}

/// The first sealed gap between `low` and `high`, if there is one. `field` is that of the `faces`.
pub fn find_sealed_passage(
    faces: Faces,
    field: &DistanceField,
    [low, high]: [Vec3; 2],
    spacing: f32,
    is_wet: &dyn Fn(UVec3) -> bool,
) -> Option<Passage> {
    let cell = libm::cbrtf((high - low).max(Vec3::ZERO).element_product() / MAX_NODES).max(spacing / NODES_PER_SPACING);
    let counts = ((high - low) / cell).as_uvec3();
    let nodes =
        Nodes(FieldGrid { origin: low + cell / 2.0, cell, nodes: counts, node_count: counts.element_product() });
    let is_solid = vote_inside(nodes, faces.of_solids());
    let blocked = blocked_steps(nodes, faces.triangles);
    let strides = [1, counts.x as usize, (counts.x * counts.y) as usize];
    let steps_from = |node: usize| {
        let is_clear = move |&other: &usize| strides.iter().rposition(|stride| *stride == node.abs_diff(other));
        let blocked = &blocked;
        let is_solid = &is_solid;
        nodes.adjacent(node).filter(move |other| {
            !is_solid[*other] && is_clear(other).is_some_and(|axis| blocked[node.min(*other)] >> axis & 1 == 0)
        })
    };

    let mut fronts =
        Fronts { nodes, spacing, is_wet, parents: vec![UNREACHED; nodes.count()], detours: FxHashMap::default() };
    for node in (0..nodes.count()).filter(|&node| !is_solid[node]) {
        let position = nodes.position(node);
        if field.distance(position) > 0.0 && is_wet((position / spacing).as_uvec3()) {
            fronts.parents[node] = node as u32;
        }
    }
    let is_at_a_front = |&node: &usize| {
        fronts.parents[node] != UNREACHED && steps_from(node).any(|other| fronts.parents[other] == UNREACHED)
    };
    let mut queue: VecDeque<usize> = (0..nodes.count()).filter(is_at_a_front).collect();

    // Each is the two ends of a step at which a gap was found.
    let mut found: Vec<[usize; 2]> = Vec::new();
    while let Some(node) = queue.pop_front() {
        let position = nodes.position(node);
        if found.first().is_some_and(|[first, _]| position.distance(nodes.position(*first)) > MEASURED_REACH * spacing)
        {
            continue;
        }
        if is_deep_in_solid(field, position, spacing)
            && fronts.path(node).count() as f32 * cell > CHAMBER_DEPTH * spacing
        {
            found.push([node; 2]);
            continue;
        }
        for other in steps_from(node) {
            if fronts.parents[other] == UNREACHED {
                fronts.parents[other] = node as u32;
                queue.push_back(other);
            } else if node < other && fronts.is_a_short_cut([node, other]) {
                found.push([node, other]);
            }
        }
    }

    let position = nodes.position(found.first()?[0]);
    let near = |triangle: &&[Vec3; 3]| {
        closest_on_triangle(position, **triangle).distance(position) < 3.0 * MEASURED_REACH * spacing
    };
    let near: Vec<[Vec3; 3]> = faces.triangles.iter().filter(near).copied().collect();
    let clearance = |node: usize| {
        let point = nodes.position(node);
        let to_wall = (point - low).min(high - point).min_element();
        near.iter().map(|&triangle| closest_on_triangle(point, triangle).distance(point)).fold(to_wall, f32::min)
    };
    let narrowest = |ends: &[usize; 2]| {
        let path: Vec<usize> = ends.iter().flat_map(|&end| fronts.path(end)).collect();
        path.iter()
            .step_by(path.len().div_ceil(MEASURED_NODES))
            .map(|&node| clearance(node))
            .fold(f32::INFINITY, f32::min)
    };
    let half_width =
        found.iter().step_by(found.len().div_ceil(MEASURED_PATHS)).map(narrowest).fold(cell / 2.0, f32::max);
    Some(Passage { position, width: 2.0 * half_width })
}

/// Whether `point` lies deeper than the thickening of a wall reaches, and so in a part that has been filled.
fn is_deep_in_solid(field: &DistanceField, point: Vec3, spacing: f32) -> bool {
    let corner = |bits: u32| point + spacing * (UVec3::new(bits & 1, bits >> 1 & 1, bits >> 2).as_vec3() - 0.5);
    (0..8).all(|bits| field.distance(corner(bits)) < -0.9 * spacing)
}

impl Fronts<'_> {
    /// From a node back to the wet one that its front started at.
    fn path(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| Some(self.parents[node] as usize).filter(|parent| *parent != node))
    }

    /// Whether two neighbours join sites between which the water has a much longer way, or none.
    fn is_a_short_cut(&mut self, ends: [usize; 2]) -> bool {
        let [(first_steps, first), (second_steps, second)] =
            ends.map(|end| self.path(end).enumerate().last().unwrap_or((0, end)));
        let sites = [first, second].map(|node| (self.nodes.position(node) / self.spacing).as_ivec3());
        if (sites[0] - sites[1]).abs().max_element() < 2 {
            return false;
        }
        let through = (first_steps + second_steps) as f32 * self.nodes.0.cell / self.spacing;
        let max_steps = (2.0 * through + MIN_DETOUR) as i32;
        *self.detours.entry(sites).or_insert_with(|| !are_within(sites, max_steps, self.is_wet))
    }
}

/// Whether so many steps between wet sites lead from one to another. It tries the nearest first.
fn are_within([start, goal]: [IVec3; 2], max_steps: i32, is_wet: &dyn Fn(UVec3) -> bool) -> bool {
    let steps_left = |site: IVec3| (site - goal).abs().element_sum();
    let mut seen = FxHashSet::default();
    // A step towards the goal keeps the least length of the way, and any other adds two.
    let mut queue = VecDeque::from([(start, 0)]);
    while let Some((site, steps)) = queue.pop_front() {
        if site == goal {
            return true;
        }
        if !seen.insert(site) {
            continue;
        }
        for next in IVec3::AXES.into_iter().flat_map(|axis| [site + axis, site - axis]) {
            if steps + 1 + steps_left(next) > max_steps || next.min_element() < 0 || !is_wet(next.as_uvec3()) {
                continue;
            }
            if steps_left(next) < steps_left(site) {
                queue.push_front((next, steps + 1))
            } else {
                queue.push_back((next, steps + 1))
            }
        }
    }
    false
}
