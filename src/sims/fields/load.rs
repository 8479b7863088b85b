//! Loads the mesh or point cloud of a scene: reads or generates it, repairs it, and refines it.
//!
//! Each stage that adds vertices checks that the simulation will still fit in memory.

use anyhow::{Context, Result};
use glam::DVec3;
use serde_json::json;

use super::params::{
    CRACK_TOLERANCE, FINER, LARGEST_PART, MIN_NEIGHBOURS, NEIGHBOURS, POINTS, REFINE, SHAPE, SUBDIVIDE, WELD,
};
use crate::error::ErrorKind;
use crate::formats::model::{self, MAX_VERTICES};
use crate::geometry::{Laplacian, Mesh, Polygons, RepairOptions, RepairedMesh, Resolution, Topology};
use crate::memory::check_headroom;
use crate::model::{Cancelled, Metrics, Params, Scene, Task};
use crate::numerics::random::in_unit_cube;
use crate::select::format_count;

/// A built-in point cloud is sampled from a mesh of the shape with this many vertices.
const SAMPLED_SHAPE_VERTICES: usize = 40_000;
const SAMPLING_STREAM: u32 = 0;
/// A mesh is not refined while its edges are within this factor of the target length.
const REFINING_SLACK: f64 = 1.5;
const MAX_REFINING_VERTICES: usize = 2_000_000;

/// The number of vertices in a built-in shape after subdivision. It is 0 for a file, which is checked once it is read.
pub fn expected_vertices(scene: &Scene) -> f64 {
    let rounds = if scene.params.get(POINTS) { 0.0 } else { scene.params.get(SUBDIVIDE) as f64 };
    if scene.input.is_some() { 0.0 } else { scene.size as f64 * 4f64.powf(rounds) }
}

/// Fails, with `advice`, if the simulation of `scene` would not fit in memory with this many `vertices`.
fn check_memory(scene: &Scene, vertices: usize, advice: &str) -> Result<()> {
    let mut sized = scene.clone();
    sized.input = None;
    sized.size = vertices as u64;
    sized.set(SUBDIVIDE.key(), "0")?;
    let request = format!("{} with {} vertices", surface_name(scene), format_count(vertices as u64));
    check_headroom(&request, scene.simulation.bytes_needed(&sized), advice)
}

/// Checks memory again if refinement has grown the mesh by more than a quarter.
pub fn check_growth(scene: &Scene, vertices_before: usize, vertices_after: usize, advice: &str) -> Result<()> {
    if vertices_after > vertices_before + vertices_before / 4 {
        check_memory(scene, vertices_after, advice)?;
    }
    Ok(())
}

/// Reads the scene's file or generates its built-in shape, then repairs and subdivides it. It does not refine.
pub fn load(scene: &Scene, task: &Task) -> Result<RepairedMesh> {
    let params = &scene.params;
    let repair_options = RepairOptions {
        weld: params.get(WELD),
        crack_tolerance: params.get(CRACK_TOLERANCE).unwrap_or(RepairOptions::DEFAULT.crack_tolerance),
        as_points: params.get(POINTS),
    };
    let polygons = if let Some(path) = &scene.input {
        task.begin("Reading the file")?;
        model::read(path, &params.mapping(), &task.progress())?
    } else {
        task.begin("Making the shape")?;
        built_in_polygons(scene)
    };

    task.begin("Repairing")?;
    let mut repaired = RepairedMesh::new(polygons, repair_options).with_context(|| surface_name(scene))?;
    if params.get(LARGEST_PART) {
        keep_largest_component(&mut repaired, params, task)?;
    }
    subdivide(&mut repaired, params.get(SUBDIVIDE), "lower subdivide", scene, task)?;
    task.check()?;
    Ok(repaired)
}

/// Cuts each triangle into four, `rounds` times, after checking that the result fits, even with no rounds.
/// `advice` says how to ask for fewer.
fn subdivide(repaired: &mut RepairedMesh, rounds: usize, advice: &str, scene: &Scene, task: &Task) -> Result<()> {
    let rounds = if repaired.mesh.is_cloud() { 0 } else { rounds };
    // A closed mesh has half as many vertices as triangles.
    let vertices = repaired.mesh.positions.len() + repaired.mesh.triangles.len() * ((1 << (2 * rounds)) - 1) / 2;
    if vertices > MAX_VERTICES {
        let vertices = format_count(vertices as u64);
        let limit = format_count(MAX_VERTICES as u64);
        return Err(ErrorKind::TooLarge.usage_error(format!(
            "{} would have {vertices} vertices, and the limit is {limit}; {advice} or the size",
            surface_name(scene)
        )));
    }
    if scene.input.is_some() {
        let advice = if rounds > 0 { advice } else { "use a smaller file" };
        // The operators grow with the triangles, where a mesh has more than a surface would.
        check_memory(scene, vertices.max(repaired.mesh.triangles.len() / 2), advice)?;
    }

    if rounds > 0 {
        task.begin("Subdividing")?;
        repaired.subdivide(0.0, rounds, MAX_VERTICES, &task.progress())?;
    }
    Ok(())
}

/// The resolution at which `edges_per_side` edges span the side of a square with the area of `mesh`.
pub fn resolution(mesh: &Mesh, edges_per_side: f64) -> Resolution {
    Resolution { max_edge: mesh.area().sqrt() / edges_per_side, slack: REFINING_SLACK, ..Resolution::default() }
}

/// Refines a file's mesh to `resolution` if the scene lets it, and otherwise warns if it is too coarse.
/// `advice` says how to need less memory.
pub fn refine(
    repaired: &mut RepairedMesh,
    resolution: &Resolution,
    advice: &str,
    scene: &Scene,
    task: &Task,
) -> Result<()> {
    if scene.input.is_none() || repaired.mesh.is_cloud() {
        return Ok(());
    }
    if !scene.params.get(REFINE) {
        if resolution.is_too_coarse(&repaired.mesh) {
            repaired.warnings.push(
                "the mesh is too coarse for an accurate answer, and refine is off, by choice or for a scene of format 1; \
                 set refine=true"
                    .to_owned(),
            );
        }
        return Ok(());
    }

    task.begin("Refining")?;
    let vertices_before = repaired.mesh.positions.len();
    repaired.refine(resolution, MAX_REFINING_VERTICES, &task.progress()).map_err(|error| match task.check() {
        Ok(()) => error.context(surface_name(scene)),
        Err(cancelled) => cancelled.into(),
    })?;
    check_growth(scene, vertices_before, repaired.mesh.positions.len(), advice)
}

/// Applies the parameter `finer` to a mesh that has been refined already.
pub fn make_finer(repaired: &mut RepairedMesh, scene: &Scene, task: &Task) -> Result<()> {
    if !scene.params.get(FINER) {
        return Ok(());
    }
    if repaired.mesh.is_cloud() {
        repaired.warnings.push("finer does nothing to a point cloud, which has no edges to halve".to_owned());
        return Ok(());
    }
    let vertices_before = repaired.mesh.positions.len();
    subdivide(repaired, 1, "set finer=false, or lower subdivide", scene, task)?;
    check_growth(scene, vertices_before, repaired.mesh.positions.len(), "set finer=false")
}

/// Loads the surface and refines it to `edges_per_side`, as [`resolution`] defines that.
pub fn load_refined(scene: &Scene, edges_per_side: f64, task: &Task) -> Result<RepairedMesh> {
    let mut repaired = load(scene, task)?;
    let resolution = resolution(&repaired.mesh, edges_per_side);
    refine(&mut repaired, &resolution, "set refine=false", scene, task)?;
    Ok(repaired)
}

/// The file's path or the built-in shape's name, for messages.
pub fn surface_name(scene: &Scene) -> String {
    match &scene.input {
        Some(path) => path.display().to_string(),
        None => format!("the {}", scene.params.value(&SHAPE.spec)),
    }
}

/// Builds the robust Laplacian (Sharp and Crane 2020) of a mesh or a point cloud.
pub fn laplacian(mesh: &Mesh, params: &Params, task: &Task) -> Result<Laplacian> {
    task.begin("Building the Laplacian")?;
    // Markov's `k` has the same key as this parameter, and allows smaller values.
    let neighbours = params.get(NEIGHBOURS).max(MIN_NEIGHBOURS);
    Ok(Laplacian::robust(mesh, neighbours, &task.progress()).ok_or(Cancelled)?)
}

fn built_in_polygons(scene: &Scene) -> Polygons {
    let shape = scene.params.get(SHAPE);
    if !scene.params.get(POINTS) {
        return shape.mesh(scene.size as usize).into();
    }
    let positions = sample_points(&shape.mesh(SAMPLED_SHAPE_VERTICES), scene.size as u32, scene.seed);
    Polygons { positions, ..Polygons::default() }
}

/// Draws `count` random points on `mesh`, uniformly by area.
pub fn sample_points(mesh: &Mesh, count: u32, seed: u32) -> Vec<DVec3> {
    let mut area = 0.0;
    let mut cumulative_areas = Vec::with_capacity(mesh.triangles.len());
    for &triangle in &mesh.triangles {
        area += mesh.area_vector(triangle).length();
        cumulative_areas.push(area);
    }

    let point = |index: u32| {
        let random = in_unit_cube([seed, SAMPLING_STREAM], index).as_dvec3();
        let triangle = cumulative_areas.partition_point(|cumulative| *cumulative < random.x * area);
        let [a, b, c] = mesh.corners(mesh.triangles[triangle]);
        a.lerp(b.lerp(c, random.z), random.y.sqrt())
    };
    (0..count).map(point).collect()
}

/// The label of the connected component with the greatest total weight, from pairs of a vertex and a weight.
/// The lowest label wins a tie.
fn heaviest_component(labels: &[u32], weights: impl IntoIterator<Item = (u32, f64)>) -> u32 {
    let mut sums = vec![0.0; labels.len()];
    for (vertex, weight) in weights {
        sums[labels[vertex as usize] as usize] += weight;
    }
    (0..sums.len()).rev().max_by(|&a, &b| f64::total_cmp(&sums[a], &sums[b])).unwrap_or(0) as u32
}

/// Whether each vertex lies on the connected component with the most area, or in a cloud the most points.
/// `labels` gives each vertex's component. A cloud's components are those of its Laplacian.
pub fn largest_component_mask(mesh: &Mesh, labels: &[u32]) -> Vec<bool> {
    let largest = if mesh.is_cloud() {
        heaviest_component(labels, (0..labels.len() as u32).map(|point| (point, 1.0)))
    } else {
        let areas = mesh.triangles.iter().map(|&triangle| (triangle[0], mesh.area_vector(triangle).length()));
        heaviest_component(labels, areas)
    };
    labels.iter().map(|label| *label == largest).collect()
}

fn keep_largest_component(repaired: &mut RepairedMesh, params: &Params, task: &Task) -> Result<()> {
    let labels = if repaired.mesh.is_cloud() {
        laplacian(&repaired.mesh, params, task)?.component_labels()
    } else {
        repaired.mesh.component_labels()
    };
    let is_kept = largest_component_mask(&repaired.mesh, &labels);
    let dropped = is_kept.iter().filter(|is_kept| !**is_kept).count();
    if dropped > 0 {
        repaired.warnings.push(format!("vertices left out with the smaller parts: {dropped}"));
    }
    repaired.retain_vertices(|vertex| is_kept[vertex])
}

/// A component's label is one of its own vertices, so this counts the vertices that are their own label.
fn count_components(labels: &[u32]) -> usize {
    labels.iter().zip(0..).filter(|&(&label, vertex)| label == vertex).count()
}

/// Loads the surface without refining it, and reports its counts, topology and size for `tandem inspect`.
pub fn inspect(scene: &Scene, task: &Task) -> Result<Metrics> {
    let RepairedMesh { mesh, scale, file_vertex_count, file_colours, vertex_of_file, warnings, table, .. } =
        load(scene, task)?;
    let topology = (!mesh.is_cloud()).then(|| Topology::of(&mesh));
    let topology = topology.as_ref();
    let (vertices, components, area);
    if let Some(topology) = topology {
        vertices = mesh.positions.len();
        components = topology.components;
        area = mesh.area();
    } else {
        let laplacian = laplacian(&mesh, &scene.params, task)?;
        vertices = vertex_of_file.iter().flatten().count();
        components = count_components(&laplacian.component_labels());
        area = laplacian.area();
    }
    let [low, high] = mesh.bounding_box();

    let report = [
        ("kind", json!(if mesh.is_cloud() { "point cloud" } else { "mesh" })),
        ("file_vertices", json!(file_vertex_count)),
        ("vertices", json!(vertices)),
        ("triangles", json!(mesh.triangles.len())),
        ("components", json!(components)),
        ("boundary_loops", json!(topology.map(|topology| topology.boundary_loops))),
        ("nonmanifold_edges", json!(topology.map(|topology| topology.nonmanifold_edges))),
        ("nonmanifold_vertices", json!(topology.map(|topology| topology.nonmanifold_vertices))),
        ("orientable", json!(topology.and_then(Topology::is_orientable))),
        ("genus", json!(topology.and_then(Topology::genus))),
        ("area", json!(area * scale * scale)),
        ("extent", json!(((high - low) * scale).to_array())),
        ("colours", json!(!file_colours.is_empty())),
        ("warnings", json!(warnings)),
    ];
    let report = report.into_iter().map(|(key, value)| (key.to_owned(), value));
    Ok(report.chain(table.into_iter().flat_map(|table| table.to_json(""))).collect())
}
