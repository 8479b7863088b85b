//! Operations on a mesh or a point cloud: its Laplacian, distances along it, and its modes.
//!
//! The mesh is repaired as a file's would be. Results have a row for each of the caller's vertices.

use glam::DVec3;

use super::Computed;
use crate::api::array_input::check_mesh;
use crate::api::error::Error;
use crate::api::machine::Machine;
use crate::api::scene::Scene;
use crate::geometry::{self, DEFAULT_NEIGHBOURS, RepairOptions, RepairedMesh};
use crate::memory::check_headroom;
use crate::model::{Cancelled, Goal, Params, Task};
use crate::run::gpu_refusal;
use crate::select::{Backend, Policy};
use crate::sims::find_modes;

/// Finding a mode takes about this much memory for each vertex, mostly for Lanczos's basis.
const BYTES_PER_MODE_AND_VERTEX: f64 = 45.0;

/// A surface. With no triangles it is a point cloud.
#[derive(Clone, Copy)]
pub struct Mesh<'a> {
    pub vertices: &'a [[f64; 3]],
    pub triangles: &'a [[u32; 3]],
}

/// The stiffness matrix `L`, which is symmetric with a positive diagonal, and the lumped mass matrix `M`.
/// `M⁻¹ L` approximates minus the Laplace-Beltrami operator.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Laplacian {
    /// The row of each of the entries of `L`, which come in no order.
    pub rows: Vec<u32>,
    /// The column of each entry of `L`.
    pub columns: Vec<u32>,
    /// The value of each entry of `L`.
    pub values: Vec<f64>,
    /// The diagonal of `M`: the area that each vertex stands for.
    pub mass: Vec<f64>,
}

/// The lowest solutions of `L x = lambda M x`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Modes {
    /// The eigenvalues in rising order, with a zero for each connected part.
    pub values: Vec<f64>,
    /// For each vertex in turn, its value in each mode. Each mode has `x' M x = 1`.
    pub vectors: Vec<f64>,
}

fn repair_and_assemble(mesh: Mesh, task: &Task) -> anyhow::Result<(RepairedMesh, geometry::Laplacian)> {
    task.begin("Repairing")?;
    let positions = mesh.vertices.iter().copied().map(DVec3::from_array).collect();
    let polygons = geometry::Mesh { positions, triangles: mesh.triangles.to_vec() }.into();
    let repaired = RepairedMesh::new(polygons, RepairOptions::DEFAULT)?;
    task.begin("Building the Laplacian")?;
    let laplacian =
        geometry::Laplacian::robust(&repaired.mesh, DEFAULT_NEIGHBOURS, &task.progress()).ok_or(Cancelled)?;
    Ok((repaired, laplacian))
}

/// The robust Laplacian of Sharp and Crane (2020), which on a Delaunay mesh is the cotangent one.
///
/// A vertex that no triangle uses, or that repeats an earlier one, has an empty row and no mass. Only the CPU builds it.
pub fn laplacian(machine: &Machine, mesh: Mesh, backend: Option<Backend>) -> Result<Computed<Laplacian>, Error> {
    check_mesh(mesh.vertices, mesh.triangles)?;
    let backend = backend.unwrap_or(Backend::Parallel);
    if backend == Backend::Gpu {
        return Err(Error::from_backend(gpu_refusal("a Laplacian is built by flipping edges in turn, on the CPU")));
    }
    let (repaired, built) =
        machine.run_watched(backend, |task| repair_and_assemble(mesh, task).map_err(Error::from_input))?;

    let mut value = Laplacian { mass: vec![0.0; mesh.vertices.len()], ..Laplacian::default() };
    for (vertex, &row) in repaired.file_of_vertex.iter().enumerate() {
        value.mass[row as usize] = built.mass[vertex] * repaired.scale.powi(2);
        let neighbours =
            built.row(vertex).iter().map(|&(other, weight)| (repaired.file_of_vertex[other as usize], -weight));
        for (column, entry) in neighbours.chain([(row, built.diagonal(vertex))]) {
            value.rows.push(row);
            value.columns.push(column);
            value.values.push(entry);
        }
    }

    let mut warnings = repaired.warnings;
    let empty_rows = mesh.vertices.len() - built.rows();
    if empty_rows > 0 {
        warnings.push(format!("vertices that are unused or repeated, and have an empty row and no mass: {empty_rows}"));
    }
    Ok(Computed { value, backend, warnings })
}

/// The distance along the surface from each vertex to the nearest of `sources`, as the scene `geodesic` finds it.
/// It is NaN on a part that has no source.
pub fn distances(
    machine: &Machine,
    mesh: Mesh,
    sources: &[u32],
    backend: Option<Backend>,
) -> Result<Computed<Vec<f32>>, Error> {
    if sources.is_empty() {
        return Err(Error::bad_input("sources is empty"));
    }
    if let Some(source) = sources.iter().find(|&&source| source as usize >= mesh.vertices.len()) {
        return Err(Error::bad_input(format!("sources has {source}, but there are {} vertices", mesh.vertices.len())));
    }
    let policy = backend.map_or(Policy::Auto, Policy::Fixed);
    let scene = Scene::open("geodesic")?.with_mesh(mesh.vertices, mesh.triangles)?;
    let scene =
        scene.with("source", "auto")?.with("sources", format!("{sources:?}"))?.with("backend", policy.name())?;
    let mut simulation = scene.build_on(machine)?;
    simulation.run(policy, Goal::steps(1))?;
    let value = simulation.field("distance")?;
    Ok(Computed { value, backend: simulation.backend(), warnings: simulation.take_warnings() })
}

/// The `count` lowest modes of [`laplacian`]. A mesh that is too badly shaped for a GPU is solved on the CPU.
pub fn modes(machine: &Machine, mesh: Mesh, count: usize, backend: Option<Backend>) -> Result<Computed<Modes>, Error> {
    check_mesh(mesh.vertices, mesh.triangles)?;
    let bytes = BYTES_PER_MODE_AND_VERTEX * count.min(mesh.vertices.len()) as f64 * mesh.vertices.len() as f64;
    check_headroom("modes", bytes, "lower count").map_err(Error::from_input)?;
    match backend {
        Some(Backend::Gpu) => drop(machine.gpu()?),
        None => drop(machine.gpu()),
        Some(Backend::Serial | Backend::Parallel) => {}
    }

    let cpu = backend.filter(|backend| *backend != Backend::Gpu).unwrap_or(Backend::Parallel);
    let solve = |task: &Task| {
        let (repaired, laplacian) = repair_and_assemble(mesh, task)?;
        let rows = laplacian.rows();
        anyhow::ensure!((1..=rows).contains(&count), "count is {count}, but must be from 1 to the {rows} vertices");
        task.begin("Finding the modes")?;
        let (modes, report) = find_modes(&laplacian, count, &Params::defaults(&[]), &task.for_backend(backend))?;

        let mut vectors = Vec::with_capacity(count * mesh.vertices.len());
        for vertex in &repaired.vertex_of_file {
            let entry = |mode| vertex.map_or(0.0, |vertex| modes.vectors[(vertex as usize, mode)] / repaired.scale);
            vectors.extend((0..modes.values.len()).map(entry));
        }
        let values = modes.values.iter().map(|value| value / repaired.scale.powi(2)).collect();
        let mut warnings = repaired.warnings;
        if backend == Some(Backend::Gpu) && report.gpu.is_none() {
            warnings.push(report.note());
        }
        let backend = if report.gpu.is_some() { Backend::Gpu } else { cpu };
        Ok(Computed { value: Modes { values, vectors }, backend, warnings })
    };
    machine.run_watched(cpu, |task| solve(task).map_err(Error::from_input))
}
