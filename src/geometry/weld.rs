//! Finding the vertices that stand for one corner: at equal positions, or across the cracks that CAD tools leave.

use glam::{DVec3, I64Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::disjoint_sets::DisjointSets;
use super::ordering::sort_by_edge;
use super::{Mesh, position_key};

/// A crack is narrower than this fraction of the boundary edges at its two ends. Anything wider is a feature.
const MAX_GAP_OVER_EDGE: f64 = 0.1;
/// Text STL has this many digits. A coordinate with fewer is taken to have dropped zeros.
const MIN_DIGITS: usize = 7;
/// Text with more digits than this did not come from `f32`, and has no cracks from rounding.
const MAX_DIGITS: usize = 9;
/// Two roundings of one corner lie within this many units in their last place.
const ROUNDING_UNITS: f64 = 2.0;

/// For each position, the index of the first that equals it.
pub(super) fn first_at_each_position(positions: &[DVec3]) -> Vec<u32> {
    let key = |index: u32| position_key(positions[index as usize]);
    let hash = |index: u32| xxh3_64(bytemuck::cast_slice(&key(index)));
    let mut keyed: Vec<(u64, u32)> =
        (0..positions.len() as u32).into_par_iter().map(|index| (hash(index), index)).collect();
    keyed.par_sort_unstable();

    let mut firsts: Vec<u32> = (0..positions.len() as u32).collect();
    for same_hash in keyed.chunk_by(|a, b| a.0 == b.0) {
        for &(_, index) in same_hash[1..].iter().filter(|(_, index)| key(*index) == key(same_hash[0].1)) {
            firsts[index as usize] = same_hash[0].1;
        }
    }
    firsts
}

/// For each position, the first one that lies across a crack from it, or else itself.
///
/// Only vertices of boundary edges are joined. They may be `tolerance` times the model's diagonal apart, or as far as
/// rounding has moved them, which is further in a model that lies far from the origin.
pub(super) fn first_across_cracks(positions: &[DVec3], triangles: &[[u32; 3]], tolerance: f64) -> Vec<u32> {
    let shortest_edges = shortest_boundary_edges(positions, triangles);
    let boundary: Vec<usize> = (0..positions.len()).filter(|&vertex| shortest_edges[vertex].is_finite()).collect();

    let used = triangles.iter().flatten().map(|&vertex| positions[vertex as usize]);
    let [low, high] = Mesh::bounding_box_of(used);
    let rounding = unit_in_last_place(boundary.iter().flat_map(|&vertex| positions[vertex].to_array()));
    let max_crack = (tolerance * low.distance(high)).max(ROUNDING_UNITS * rounding);

    // Cells no larger than the edges allow keep the search short where rounding is coarse.
    let weld_radius = |vertex: usize| max_crack.min(MAX_GAP_OVER_EDGE * shortest_edges[vertex]);
    let cell_size = 2.0 * boundary.iter().map(|&vertex| weld_radius(vertex)).fold(f64::MIN_POSITIVE, f64::max);

    // A spatial hash of the vertices so far that joined no other. A weld radius is at most half a cell, so eight cells
    // hold all that a vertex can join.
    let mut cells: FxHashMap<I64Vec3, Vec<usize>> = FxHashMap::default();
    let mut welded = DisjointSets::new(positions.len());
    for &vertex in &boundary {
        let in_cells = (positions[vertex] - low) / cell_size;
        let first_cell = (in_cells - 0.5).floor().as_i64vec3();
        let near_cells = (0..8).map(|bits| first_cell.saturating_add(I64Vec3::new(bits & 1, bits >> 1 & 1, bits >> 2)));
        let is_across = |&&other: &&usize| {
            positions[vertex].distance(positions[other]) <= weld_radius(vertex).min(weld_radius(other))
        };
        let mut is_joined = false;
        for &other in near_cells.filter_map(|cell| cells.get(&cell)).flatten().filter(is_across) {
            welded.union(vertex, other);
            is_joined = true;
        }
        if !is_joined {
            cells.entry(in_cells.floor().as_i64vec3()).or_default().push(vertex);
        }
    }
    welded.labels()
}

/// For each vertex, the length of its shortest edge that only one triangle has. Infinite where it has none.
fn shortest_boundary_edges(positions: &[DVec3], triangles: &[[u32; 3]]) -> Vec<f64> {
    let sides = triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let sides = sort_by_edge(sides.map(|[from, to]| ([from.min(to), from.max(to)], 0)), positions.len());
    let mut shortest = vec![f64::INFINITY; positions.len()];
    for edge in sides.chunk_by(|a, b| a.0 == b.0) {
        if let [(ends, _)] = edge {
            let [from, to] = ends.map(|vertex| vertex as usize);
            let length = positions[from].distance(positions[to]);
            shortest[from] = shortest[from].min(length);
            shortest[to] = shortest[to].min(length);
        }
    }
    shortest
}

/// The unit in the last place of the largest of `coordinates`, as binary `f32` or as decimal text.
fn unit_in_last_place(coordinates: impl Iterator<Item = f64> + Clone) -> f64 {
    const MAX_SAMPLES: usize = 3000;
    /// An `f32` that is written in nine digits lies within this fraction of its value.
    const NINE_DIGIT_TOLERANCE: f64 = 5e-9;

    let max_magnitude = coordinates.clone().map(f64::abs).fold(0.0, f64::max);
    if coordinates.clone().all(|value| (f64::from(value as f32) - value).abs() <= NINE_DIGIT_TOLERANCE * value.abs()) {
        return max_magnitude * f64::from(f32::EPSILON);
    }

    let digits_of =
        |value: f64| format!("{value:e}").bytes().take_while(|byte| *byte != b'e').filter(u8::is_ascii_digit).count();
    let digits = coordinates.take(MAX_SAMPLES).map(digits_of).fold(MIN_DIGITS, usize::max);
    if digits > MAX_DIGITS { 0.0 } else { 10f64.powf(max_magnitude.log10().floor() + 1.0 - digits as f64) }
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use super::*;
    use crate::geometry::{RepairOptions, RepairedMesh, Shape, Topology};

    /// A torus whose triangles have their own corners, each stored as `store` has it.
    fn triangle_soup(store: impl Fn(DVec3, u32) -> DVec3) -> Mesh {
        let torus = Shape::Torus.mesh(200);
        let corners = torus.triangles.iter().flatten().zip(0..);
        Mesh {
            positions: corners.map(|(&vertex, index)| store(torus.positions[vertex as usize], index)).collect(),
            triangles: (0..torus.triangles.len() as u32).map(|triangle| [0, 1, 2].map(|k| 3 * triangle + k)).collect(),
        }
    }

    fn topology(mesh: Mesh, options: RepairOptions) -> Topology {
        Topology::of(&RepairedMesh::new(mesh.into(), options).unwrap().mesh)
    }

    #[test]
    fn corners_that_differ_in_their_last_digits_close_up_in_any_units_and_place() {
        let jitter = |index: u32| (f64::from(index) * dvec3(0.618, 0.414, 0.732)).fract() - 0.5;
        let in_f32 = |position: DVec3| position.as_vec3().as_dvec3();
        let in_text = |position: DVec3| position.map(|value| format!("{value:.6e}").parse().unwrap());
        let far = dvec3(900.0, -40.0, 7.0);
        for cracked in [
            triangle_soup(|position, index| in_f32(position + 1e-7 * jitter(index))),
            triangle_soup(|position, index| 1e-5 * (position + 1e-12 * jitter(index))),
            triangle_soup(|position, index| in_f32(far + position + 2e-5 * jitter(index))),
            triangle_soup(|position, index| in_text(far + position + 2e-5 * jitter(index))),
        ] {
            assert!(
                topology(cracked.clone(), RepairOptions { crack_tolerance: 0.0, ..RepairOptions::DEFAULT })
                    .boundary_loops
                    > 0
            );
            let welded = topology(cracked, RepairOptions::DEFAULT);
            assert_eq!((welded.components, welded.boundary_loops, welded.genus()), (1, 0, Some(1)));
        }
    }

    #[test]
    fn a_narrow_slit_stays_open_also_in_survey_coordinates() {
        for origin in [DVec3::ZERO, dvec3(512_345.678, 5_412_345.678, 0.0)] {
            let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.00002, 0.0], [1.0, 1.0], [0.00002, 1.0]];
            let positions = corners.iter().map(|&[x, y]| origin + dvec3(x, y, 0.0)).collect();
            let slit = Mesh { positions, triangles: vec![[0, 1, 2], [3, 4, 5]] };
            assert_eq!(topology(slit, RepairOptions::DEFAULT).components, 2);
        }
    }
}
