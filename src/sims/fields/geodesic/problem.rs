//! Distances as a one-shot problem: from the sources that the parameters name, with the path to a target.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use glam::DVec3;
use serde_json::json;

use super::gpu::{self, GpuHeatMethod};
use super::heat_method::HeatMethod;
use super::path::PathFinder;
use super::{SOURCES, TARGET};
use crate::geometry::Ray;
use crate::gpu::{Gpu, Pending};
use crate::model::{Column, Guide, Metrics, Params, State, Table, format_number, usage};
use crate::numerics::Threads;
use crate::numerics::multigrid::Hierarchy;
use crate::sims::fields::domain::Domain;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::one_shot::{GpuProblem, Problem, Solution, VertexField};

pub const DISTANCE: &str = "distance";
/// Up to this many sources are solved one by one. One solve for all is less exact, by about an edge's length.
const MAX_SEPARATE_SOURCES: usize = 32;
/// A drawn path has at most this many points, since a ray is cast to see whether each is hidden.
const MAX_DRAWN_POINTS: usize = 120;

pub struct Distances {
    method: HeatMethod,
    /// The source where the parameters name none.
    default_source: usize,
    /// File units per unit of the mesh.
    scale: f64,
    paths: PathFinder,
    /// Only a GPU needs it, so it is built when the first one does.
    hierarchy: OnceLock<Hierarchy>,
}

impl Distances {
    pub fn new(method: HeatMethod, domain: &Domain, default_source: usize) -> Self {
        let triangles = if domain.is_cloud() {
            method.cover.facets().map(|facet| facet.vertices).collect()
        } else {
            domain.repaired.mesh.triangles.clone()
        };
        let paths = PathFinder::new(triangles);
        Self { method, default_source, scale: domain.repaired.scale, paths, hierarchy: OnceLock::new() }
    }

    /// The vertices that `source` and `sources` name, or else the default.
    fn sources(&self, domain: &Domain, params: &Params) -> Result<Vec<usize>> {
        let listed = params.get(SOURCES).into_iter().map(|number| domain.numbered_vertex(number, "source"));
        let mut sources: Vec<usize> = listed.collect::<Result<_>>()?;
        sources.extend(domain.source(params)?);
        if sources.is_empty() {
            sources.push(self.default_source);
        }
        sources.sort_unstable();
        sources.dedup();
        Ok(sources)
    }

    /// The solution with no source at all.
    fn unreached(&self) -> Vec<f32> {
        vec![f32::NAN; self.method.components.len()]
    }

    /// Lowers each of `distances` to that from `sources`, whose `potential` is given.
    fn lower(&self, distances: &mut [f32], sources: &[usize], potential: &[f64]) {
        for (distance, found) in distances.iter_mut().zip(self.method.distances(sources, potential)) {
            *distance = found.map_or(*distance, |found| distance.min((found * self.scale) as f32));
        }
    }

    /// The shortest path from `vertex` to a source, in mesh coordinates, and its length in the file's units.
    fn path_from(&self, vertex: u32, domain: &Domain, state: &State) -> (Vec<DVec3>, f64) {
        let by_file = field_values(state, DISTANCE);
        let distance = |vertex: u32| f64::from(by_file[domain.repaired.file_of_vertex[vertex as usize] as usize]);
        let path = self.paths.descend(vertex, &domain.repaired.mesh.positions, &self.method.laplacian, distance);
        let length: f64 = path.array_windows().map(|[from, to]| from.distance(*to)).sum();
        (path, length * self.scale)
    }
}

/// The sets of `sources` that each take one solve.
fn solved_together(sources: &[usize]) -> std::slice::Chunks<'_, usize> {
    sources.chunks(if sources.len() <= MAX_SEPARATE_SOURCES { 1 } else { sources.len() })
}

fn solution(distances: Vec<f32>) -> Solution {
    let max_distance = distances.iter().copied().fold(0.0, f32::max);
    Solution { series_values: vec![max_distance], fields: vec![VertexField::Scalars(distances)] }
}

fn target(domain: &Domain, params: &Params) -> Result<Option<u32>> {
    params.get(TARGET).map(|number| Ok(domain.numbered_vertex(number, "target")? as u32)).transpose()
}

impl Problem for Distances {
    fn check_params(&self, domain: &Domain, params: &Params) -> Result<()> {
        let sources = self.sources(domain, params)?;
        let component_of = |vertex: usize| self.method.components[vertex];
        match target(domain, params)? {
            Some(target) if sources.iter().all(|&source| component_of(source) != component_of(target as usize)) => {
                Err(usage("the target lies on a part that has no source, so no path leads there"))
            }
            _ => Ok(()),
        }
    }

    fn solve(&self, domain: &Domain, params: &Params, threads: Threads) -> Solution {
        let sources = self.sources(domain, params).unwrap_or_default();
        let mut distances = self.unreached();
        for group in solved_together(&sources) {
            self.lower(&mut distances, group, &self.method.potential(group, &domain.repaired.mesh.positions, threads));
        }
        solution(distances)
    }

    fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        gpu::unavailable_reason(&self.method, gpu)
    }

    fn on_gpu(self: Arc<Self>, gpu: &Gpu, domain: &Domain) -> Result<Arc<dyn GpuProblem>> {
        // `get_or_init` could deadlock: while the pool builds it, this thread may take up another stepper's job.
        let hierarchy = match self.hierarchy.get() {
            Some(built) => built,
            None => {
                let built = Hierarchy::new(&self.method.laplacian);
                self.hierarchy.get_or_init(|| built)
            }
        };
        let method = GpuHeatMethod::new(&self.method, hierarchy, &domain.repaired.mesh.positions, gpu)?;
        Ok(Arc::new(GpuDistances { problem: self, method }))
    }

    fn metrics(&self, domain: &Domain, state: &State, params: &Params) -> Metrics {
        let length = target(domain, params).ok().flatten().map(|target| self.path_from(target, domain, state).1);
        length.map(|length| ("path_length".to_owned(), json!(length))).into_iter().collect()
    }

    fn table(&self, domain: &Domain, state: &State, params: &Params) -> Option<Table<'static>> {
        let (path, _) = self.path_from(target(domain, params).ok()??, domain, state);
        let in_file: Vec<DVec3> = path.iter().map(|point| domain.repaired.centre + self.scale * point).collect();
        Some(Table::new("path.csv", in_file.len(), move |rows| {
            let column = |(axis, name)| Column::new(name, "", in_file[rows.clone()].iter().map(|point| point[axis]));
            ["x", "y", "z"].into_iter().enumerate().map(column).collect()
        }))
    }

    fn guide(&self, domain: &Domain, state: &State, params: &Params, pointer: Option<Ray>) -> Option<Guide> {
        let under_pointer = pointer.and_then(|ray| domain.hit(ray)).map(|(vertex, _)| vertex);
        let start = under_pointer.or(target(domain, params).ok()?)?;
        let (path, length) = self.path_from(start, domain, state);
        let drawn = path.iter().step_by(path.len().div_ceil(MAX_DRAWN_POINTS).max(1)).chain([path.last()?]);
        Some(Guide {
            points: drawn.map(|point| domain.mesh_to_world * point.as_vec3()).collect(),
            label: format_number(length),
        })
    }
}

struct GpuDistances {
    problem: Arc<Distances>,
    method: GpuHeatMethod,
}

impl GpuProblem for GpuDistances {
    fn solve(self: Arc<Self>, domain: &Domain, params: &Params) -> Pending<Solution> {
        let sources = self.problem.sources(domain, params).unwrap_or_default();
        Pending::from_future(async move {
            let mut distances = self.problem.unreached();
            for group in solved_together(&sources) {
                self.problem.lower(&mut distances, group, &self.method.potential(group).await?);
            }
            Ok(solution(distances))
        })
    }
}
