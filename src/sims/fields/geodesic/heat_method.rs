//! The heat method (Crane, Weischedel and Wardetzky 2013), on the tufted cover of a mesh or a point cloud.
//!
//! 1. Heat flows from the sources for a short time `t`: `(M + t L) u = delta`.
//! 2. The unit field `X = -grad u / |grad u|` points away from the nearest source.
//! 3. The distance is the function whose gradient is closest to `X`, which is a Poisson problem.
//!
//! Both systems are factorised once, so a new set of sources costs two solves.

use std::collections::VecDeque;

use anyhow::Result;
use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::geometry::{Facet, Laplacian, Mesh, TuftedCover};
use crate::model::{Cancelled, Task};
use crate::numerics::cholesky::{Cholesky, Pattern};
use crate::numerics::{Threads, chebyshev};

/// Heat falls by a factor of e over the length `sqrt(t)`. While the surface spans no more than this many such lengths,
/// the heat does not underflow `f64`.
const MAX_DECAY_LENGTHS: f64 = 500.0;
const MAX_BOUND_ITERATIONS: usize = 300;
const FACETS_PER_CHUNK: usize = 1 << 14;

pub struct HeatMethod {
    pub cover: TuftedCover,
    pub laplacian: Laplacian,
    /// The time `t` for which the heat flows.
    pub time: f64,
    /// An upper bound on the factors of e by which the heat falls across the surface.
    pub decay_lengths: f64,
    /// A lower bound on the spectrum of the Jacobi-scaled `M + t L`. `None` where it is too low to find.
    pub lowest_eigenvalue: Option<f64>,
    /// The label of each vertex's connected component.
    pub components: Vec<u32>,
    /// The factors of `M + t L`.
    heat_solver: Cholesky,
    /// The factors of `L`, with one vertex of each component pinned.
    poisson_solver: Cholesky,
}

impl HeatMethod {
    /// Each point of a cloud finds its triangles among this many `neighbours`.
    pub fn new(mesh: &Mesh, neighbours: usize, task: &Task) -> Result<Self> {
        task.begin("Building the Laplacian")?;
        let cover = TuftedCover::delaunay(mesh, neighbours, &task.progress()).ok_or(Cancelled)?;
        let laplacian = cover.laplacian(&mesh.positions);

        task.begin("Ordering")?;
        let pattern = Pattern::of(&laplacian)?;
        let components = laplacian.component_labels();
        let total_length: f64 = cover.facets().flat_map(|facet| facet.lengths).sum();
        let mean_edge = total_length / (3 * cover.facets().len()).max(1) as f64;
        let diameter = diameter_bound(&laplacian, &mesh.positions);
        let time = mean_edge.max(diameter / MAX_DECAY_LENGTHS).powi(2);

        task.begin("Factorising")?;
        let factorise_both = || {
            rayon::join(|| pattern.factorise(time, |row| laplacian.mass[row]), || pattern.factorise_pinned(&components))
        };
        let bound_spectrum =
            || chebyshev::lowest_eigenvalue_bound(&laplacian, time, MAX_BOUND_ITERATIONS, &task.progress());
        let ((heat_solver, poisson_solver), lowest_eigenvalue) = rayon::join(factorise_both, bound_spectrum);
        Ok(Self {
            heat_solver: heat_solver?,
            poisson_solver: poisson_solver?,
            decay_lengths: diameter / time.sqrt(),
            cover,
            laplacian,
            time,
            lowest_eigenvalue,
            components,
        })
    }

    /// The distance to the nearest of `sources` at each of the mesh's `positions`, plus a constant for each component.
    pub fn potential(&self, sources: &[usize], positions: &[DVec3], threads: Threads) -> Vec<f64> {
        let mut heat = vec![0.0; positions.len()];
        for &source in sources {
            heat[source] = 1.0;
        }
        self.heat_solver.solve(&mut heat);

        let mut potential = self.divergence(&heat, positions, threads);
        self.poisson_solver.solve(&mut potential);
        potential
    }

    /// Takes the constants out of the `potential` of `sources`. A component with no source has no distances.
    pub fn distances(&self, sources: &[usize], potential: &[f64]) -> Vec<Option<f64>> {
        let mut sums_and_counts = FxHashMap::<u32, [f64; 2]>::default();
        for &source in sources {
            let [sum, count] = sums_and_counts.entry(self.components[source]).or_default();
            *sum += potential[source];
            *count += 1.0;
        }
        let distance = |(value, component): (&f64, &u32)| {
            sums_and_counts.get(component).map(|[sum, count]| (value - sum / count).max(0.0))
        };
        let mut distances: Vec<_> = potential.iter().zip(&self.components).map(distance).collect();
        for &source in sources {
            distances[source] = Some(0.0);
        }
        distances
    }

    /// The right-hand side of the Poisson problem: the weak divergence of the unit field that runs down `heat`.
    fn divergence(&self, heat: &[f64], positions: &[DVec3], threads: Threads) -> Vec<f64> {
        // The terms are computed in parallel but added in order, so that any number of threads gives the same bits.
        let chunk_starts = (0..self.cover.facets().len()).step_by(FACETS_PER_CHUNK);
        let chunk_terms = threads.map(chunk_starts, |first| {
            let facets = self.cover.facets_from(first).take(FACETS_PER_CHUNK);
            facets.map(|facet| facet_divergence(&facet, heat)).collect::<Vec<_>>()
        });
        let mut divergence = vec![0.0; heat.len()];
        for (facet, terms) in self.cover.facets().zip(chunk_terms.into_iter().flatten()) {
            for (vertex, term) in facet.vertices.into_iter().zip(terms) {
                divergence[vertex as usize] += term / self.cover.sheets;
            }
        }

        // Points of a cloud that have no triangle are joined by bare edges.
        for [from, to] in self.cover.ties.iter().map(|tie| tie.map(|vertex| vertex as usize)) {
            let length = positions[from].distance(positions[to]);
            let term = TuftedCover::TIE_WEIGHT * length.copysign(heat[to] - heat[from]);
            divergence[from] += term;
            divergence[to] -= term;
        }
        divergence
    }
}

/// An upper bound on the diameter of every component: twice the longest path in a breadth-first tree.
fn diameter_bound(laplacian: &Laplacian, positions: &[DVec3]) -> f64 {
    // NaN marks a vertex that has not been reached.
    let mut path_lengths = vec![f64::NAN; positions.len()];
    let mut queue = VecDeque::new();
    for root in 0..positions.len() {
        if path_lengths[root].is_nan() {
            path_lengths[root] = 0.0;
            queue.push_back(root);
        }
        while let Some(vertex) = queue.pop_front() {
            for neighbour in laplacian.row(vertex).iter().map(|&(column, _)| column as usize) {
                if path_lengths[neighbour].is_nan() {
                    path_lengths[neighbour] = path_lengths[vertex] + positions[vertex].distance(positions[neighbour]);
                    queue.push_back(neighbour);
                }
            }
        }
    }
    2.0 * path_lengths.into_iter().fold(0.0, f64::max)
}

/// What `facet` adds to the divergence at each of its vertices.
fn facet_divergence(facet: &Facet, heat: &[f64]) -> [f64; 3] {
    let [u0, u1, u2] = facet.vertices.map(|vertex| heat[vertex as usize]);
    let hat_gradients = facet.hat_gradients();
    // The gradient is scaled before it is normalised, since squares of the heat would underflow.
    let scale = (u1 - u0).abs().max((u2 - u0).abs());
    let gradient = (u1 - u0) / scale * hat_gradients[1] + (u2 - u0) / scale * hat_gradients[2];
    let direction = -gradient.normalize_or_zero();
    hat_gradients.map(|hat_gradient| facet.area() * hat_gradient.dot(direction))
}
