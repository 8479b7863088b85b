//! Finding a gap between obstacles that a lattice of particles is too coarse to pass.
//!
//! A site is a cell of that lattice, and is wet if water can be there. A breadth-first search on a finer grid spreads
//! from the wet sites into the space that is free in the mesh but dry in the lattice. A gap is sealed where two fronts
//! meet whose sites are far apart for the water, or where a front finds a chamber that the distance field has filled.

use std::collections::VecDeque;

use glam::{IVec3, UVec3, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::closest_point::closest_on_triangle;
use super::ray_parity::{blocked_steps, vote_inside};
use super::{DistanceField, Faces, FieldGrid};

/// The search's grid has this many nodes to a particle spacing, unless that would exceed [`MAX_NODES`] in all.
const NODES_PER_SPACING: f32 = 8.0;
const MAX_NODES: f32 = 4e6;
/// A gap matters if the water's way round is longer than twice the way through, plus this many spacings.
const MIN_DETOUR: f32 = 6.0;
/// Only a front that has come more than this many spacings can be in a chamber.
const MIN_CHAMBER_PATH: f32 = 2.5;
/// A point is in a filled part if the corners of a site round it all lie more than this many spacings deep.
const MIN_FILLED_DEPTH: f32 = 0.9;
/// A gap's width is measured along at most this many paths through it.
const MAX_MEASURED_PATHS: usize = 48;
/// A gap's width is measured at no more than this many nodes of each path.
const MAX_MEASURED_NODES: usize = 12;
/// Once a gap has been found, the search goes on only within this many spacings of it.
const GAP_RADIUS: f32 = 4.0;
/// The parent of a node that no front has reached.
const UNREACHED: u32 = u32::MAX;

/// A gap that is open in the mesh but closed to the particles.
pub struct Passage {
    pub position: Vec3,
    pub width: f32,
}

/// The first sealed gap between `low` and `high`, if there is one.
///
/// `field` was baked from `faces`. `spacing` is the side of a site, and `is_wet` takes a site's coordinates.
pub fn find_sealed_passage(
    faces: Faces,
    field: &DistanceField,
    [low, high]: [Vec3; 2],
    spacing: f32,
    is_wet: &dyn Fn(UVec3) -> bool,
) -> Option<Passage> {
    let volume = (high - low).max(Vec3::ZERO).element_product();
    let cell = libm::cbrtf(volume / MAX_NODES).max(spacing / NODES_PER_SPACING);
    let grid = FieldGrid::new(low + cell / 2.0, cell, ((high - low) / cell).as_uvec3());
    let free_space = FreeSpace::new(grid, faces);

    let mut search = Search::from_wet_sites(&free_space, field, spacing, is_wet);
    let gap_steps = search.find_gap_steps(&free_space, field);

    let position = grid.position(gap_steps.first()?[0]);
    let is_near =
        |triangle: &[Vec3; 3]| closest_on_triangle(position, *triangle).distance(position) < 3.0 * GAP_RADIUS * spacing;
    let near_triangles: Vec<[Vec3; 3]> = faces.triangles.iter().copied().filter(is_near).collect();
    let width = search.gap_width(&gap_steps, &near_triangles, [low, high]);
    Some(Passage { position, width })
}

/// The nodes and steps of a grid that the mesh leaves free.
struct FreeSpace {
    grid: FieldGrid,
    is_solid: Vec<bool>,
    /// For each node, a bit for each axis along which a triangle lies between it and the next node.
    blocked_axes: Vec<u8>,
}

impl FreeSpace {
    fn new(grid: FieldGrid, faces: Faces) -> Self {
        let is_solid = vote_inside(grid, faces.solid_triangles());
        let blocked_axes = blocked_steps(grid, faces.triangles);
        Self { grid, is_solid, blocked_axes }
    }

    /// The nodes next to `node` that are not solid, and have no triangle in the way.
    fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
        let strides = self.grid.strides().to_array();
        self.grid.adjacent(node).filter(move |&other| {
            if self.is_solid[other] {
                return false;
            }
            let axis = strides.iter().rposition(|&stride| stride as usize == node.abs_diff(other));
            axis.is_some_and(|axis| self.blocked_axes[node.min(other)] >> axis & 1 == 0)
        })
    }
}

/// A breadth-first search of the free space, from all wet sites at once.
struct Search<'a> {
    grid: FieldGrid,
    spacing: f32,
    is_wet: &'a dyn Fn(UVec3) -> bool,
    /// For each node, the one that it was reached from, or [`UNREACHED`]. A node in a wet site is its own parent.
    parents: Vec<u32>,
    /// For each pair of sites that has been tried, whether the water's way between them is long.
    is_detour: FxHashMap<[IVec3; 2], bool>,
}

impl<'a> Search<'a> {
    /// Starts a search at every free node that lies in a wet site and outside the field's solid.
    fn from_wet_sites(
        free_space: &FreeSpace,
        field: &DistanceField,
        spacing: f32,
        is_wet: &'a dyn Fn(UVec3) -> bool,
    ) -> Self {
        let grid = free_space.grid;
        let mut parents = vec![UNREACHED; grid.count()];
        for node in (0..grid.count()).filter(|&node| !free_space.is_solid[node]) {
            let position = grid.position(node);
            if field.distance(position) > 0.0 && is_wet((position / spacing).as_uvec3()) {
                parents[node] = node as u32;
            }
        }
        Self { grid, spacing, is_wet, parents, is_detour: FxHashMap::default() }
    }

    /// Runs the search, and returns both ends of each step at which it found the first sealed gap.
    ///
    /// Where a front has entered a filled chamber, both ends are the same node.
    fn find_gap_steps(&mut self, free_space: &FreeSpace, field: &DistanceField) -> Vec<[usize; 2]> {
        let is_on_front = |&node: &usize| {
            self.parents[node] != UNREACHED && free_space.neighbours(node).any(|other| self.parents[other] == UNREACHED)
        };
        let mut queue: VecDeque<usize> = (0..self.grid.count()).filter(is_on_front).collect();

        let mut gap_steps: Vec<[usize; 2]> = Vec::new();
        while let Some(node) = queue.pop_front() {
            let position = self.grid.position(node);
            if let Some(&[first, _]) = gap_steps.first()
                && position.distance(self.grid.position(first)) > GAP_RADIUS * self.spacing
            {
                continue;
            }
            if is_deep_in_solid(field, position, self.spacing)
                && self.path(node).count() as f32 * self.grid.cell > MIN_CHAMBER_PATH * self.spacing
            {
                gap_steps.push([node; 2]);
                continue;
            }
            for other in free_space.neighbours(node) {
                if self.parents[other] == UNREACHED {
                    self.parents[other] = node as u32;
                    queue.push_back(other);
                } else if node < other && self.is_shortcut([node, other]) {
                    gap_steps.push([node, other]);
                }
            }
        }
        gap_steps
    }

    /// The nodes from `node` back to the wet one that its front started at.
    fn path(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| {
            let parent = self.parents[node] as usize;
            (parent != node).then_some(parent)
        })
    }

    /// Whether two adjacent nodes join sites between which the water has a much longer way, or none.
    fn is_shortcut(&mut self, ends: [usize; 2]) -> bool {
        let [(first_steps, first_root), (second_steps, second_root)] =
            ends.map(|end| self.path(end).enumerate().last().unwrap_or((0, end)));
        let sites = [first_root, second_root].map(|node| (self.grid.position(node) / self.spacing).as_ivec3());
        if (sites[0] - sites[1]).abs().max_element() < 2 {
            return false;
        }

        let spacings_through = (first_steps + second_steps) as f32 * self.grid.cell / self.spacing;
        let max_steps = (2.0 * spacings_through + MIN_DETOUR) as i32;
        *self.is_detour.entry(sites).or_insert_with(|| !has_wet_path(sites, max_steps, self.is_wet))
    }

    /// The width of the widest sampled path through `gap_steps`, at that path's narrowest point. It is at least a cell.
    ///
    /// Paths are hemmed in by `triangles`, and by the walls of the box from `low` to `high`.
    fn gap_width(&self, gap_steps: &[[usize; 2]], triangles: &[[Vec3; 3]], [low, high]: [Vec3; 2]) -> f32 {
        let clearance = |node: usize| {
            let point = self.grid.position(node);
            let to_wall = (point - low).min(high - point).min_element();
            let to_triangles = triangles.iter().map(|&triangle| closest_on_triangle(point, triangle).distance(point));
            to_triangles.fold(to_wall, f32::min)
        };
        let min_clearance = |ends: &[usize; 2]| {
            let path: Vec<usize> = ends.iter().flat_map(|&end| self.path(end)).collect();
            let sampled_nodes = path.iter().step_by(path.len().div_ceil(MAX_MEASURED_NODES));
            sampled_nodes.map(|&node| clearance(node)).fold(f32::INFINITY, f32::min)
        };
        let sampled_steps = gap_steps.iter().step_by(gap_steps.len().div_ceil(MAX_MEASURED_PATHS));
        2.0 * sampled_steps.map(min_clearance).fold(self.grid.cell / 2.0, f32::max)
    }
}

/// Whether `point` lies deeper than the thickening of a wall reaches, and so in a part that has been filled.
fn is_deep_in_solid(field: &DistanceField, point: Vec3, spacing: f32) -> bool {
    let corner = |bits: u32| point + spacing * (UVec3::new(bits & 1, bits >> 1 & 1, bits >> 2).as_vec3() - 0.5);
    (0..8).all(|bits| field.distance(corner(bits)) < -MIN_FILLED_DEPTH * spacing)
}

/// Whether at most `max_steps` between wet sites lead from `start` to `goal`. This is A* with the Manhattan distance.
fn has_wet_path([start, goal]: [IVec3; 2], max_steps: i32, is_wet: &dyn Fn(UVec3) -> bool) -> bool {
    let steps_left = |site: IVec3| (site - goal).abs().element_sum();
    let mut seen = FxHashSet::default();
    // A step towards the goal keeps the least length of the way, and any other adds two, so a deque stays in order.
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
