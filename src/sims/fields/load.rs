//! From a scene to a mended mesh or cloud, and the report on it.

use anyhow::{Context, Result};
use serde_json::json;

use super::params::{
    CRACK_TOLERANCE, FEWEST_NEIGHBOURS, LARGEST_PART, NEIGHBOURS, POINTS, REFINE, SHAPE, SUBDIVIDE, WELD,
};
use crate::formats::model::{self, MOST_VERTICES};
use crate::geometry::{Laplacian, Mended, Mending, Mesh, Polygons, Resolution, Shape, Topology};
use crate::memory::check_room;
use crate::model::{Cancelled, Metrics, Params, Scene, Task, usage};
use crate::numerics::random::in_unit_cube;
use crate::select::grouped;

/// Random points are taken from a shape with this many vertices.
const SAMPLED_SHAPE_VERTICES: usize = 40_000;
const SAMPLING_STREAM: u32 = 0;
/// Refining leaves a mesh alone whose edges are within this many times what it would make them.
const REFINING_SLACK: f64 = 1.5;
const MAX_REFINING_VERTICES: usize = 2_000_000;

/// The vertices of a built-in shape once it is subdivided. A file's are checked when it has been read.
pub fn expected_vertices(scene: &Scene) -> f64 {
    let rounds = if scene.params.is_on(&POINTS) { 0.0 } else { scene.params.number(&SUBDIVIDE) };
    if scene.input.is_some() { 0.0 } else { scene.size as f64 * 4f64.powf(rounds) }
}

/// Refuses a mesh that is about to have so many `vertices`, if the simulation of `scene` has no room for them.
pub fn check_vertices(scene: &Scene, vertices: usize, advice: &str) -> Result<()> {
    let mut sized = scene.clone();
    sized.input = None;
    sized.size = vertices as u64;
    sized.set(SUBDIVIDE.key, "0")?;
    let request = format!("{} with {} vertices", name(scene), grouped(vertices as u64));
    check_room(&request, scene.simulation.bytes_needed(&sized), advice)
}

pub fn load(scene: &Scene, task: &Task) -> Result<Mended> {
    let params = &scene.params;
    let mending = Mending {
        weld: params.is_on(&WELD),
        crack_tolerance: params.chosen(&CRACK_TOLERANCE).unwrap_or(Mending::USUAL.crack_tolerance),
        as_points: params.is_on(&POINTS),
    };
    let polygons = if let Some(path) = &scene.input {
        task.begin("Reading the file")?;
        model::read(path, &params.mapping(), &task.progress())?
    } else {
        task.begin("Making the shape")?;
        built_in(scene)?
    };
    task.begin("Mending")?;
    let mut mended = Mended::new(polygons, mending).with_context(|| name(scene))?;
    if params.is_on(&LARGEST_PART) {
        keep_largest_part(&mut mended, params, task)?;
    }
    let rounds = if mended.mesh.is_cloud() { 0 } else { params.number(&SUBDIVIDE) as usize };
    // A closed mesh has half as many vertices as triangles.
    let vertices = mended.mesh.positions.len() + mended.mesh.triangles.len() * ((1 << (2 * rounds)) - 1) / 2;
    if vertices > MOST_VERTICES {
        let [vertices, most] = [vertices, MOST_VERTICES].map(|count| grouped(count as u64));
        return Err(usage(format!(
            "{} would have {vertices} vertices, and the limit is {most}; lower subdivide or the size",
            name(scene)
        )));
    }
    if scene.input.is_some() {
        let advice = if rounds > 0 { "lower subdivide" } else { "use a smaller file" };
        // The operators grow with the triangles, where a mesh has more than a surface would.
        check_vertices(scene, vertices.max(mended.mesh.triangles.len() / 2), advice)?;
    }
    if rounds > 0 {
        task.begin("Subdividing")?;
        mended.subdivide(0.0, rounds, MOST_VERTICES, &task.progress())?;
    }
    task.check()?;
    Ok(mended)
}

/// Asks for so many edges along the side of a square with the area of `mesh`.
pub fn resolution(mesh: &Mesh, edges_per_side: f64) -> Resolution {
    Resolution { max_edge: mesh.area().sqrt() / edges_per_side, slack: REFINING_SLACK, ..Resolution::default() }
}

/// Refines a file's mesh to `resolution` if the scene lets it, and otherwise warns if it is too coarse.
/// `advice` says how to need less memory.
pub fn refine(mended: &mut Mended, resolution: &Resolution, advice: &str, scene: &Scene, task: &Task) -> Result<()> {
    if scene.input.is_none() || mended.mesh.is_cloud() {
        return Ok(());
    }
    if !scene.params.is_on(&REFINE) {
        if resolution.finds_coarse(&mended.mesh) {
            mended.warnings.push(
                "the mesh is too coarse for an accurate answer, and refine is off, as it is in a scene of format 1; \
                 set refine=true"
                    .to_owned(),
            );
        }
        return Ok(());
    }
    task.begin("Refining")?;
    let before = mended.mesh.positions.len();
    mended.refine(resolution, MAX_REFINING_VERTICES, &task.progress()).map_err(|error| match task.check() {
        Ok(()) => error.context(name(scene)),
        Err(cancelled) => cancelled.into(),
    })?;
    let after = mended.mesh.positions.len();
    if after > before + before / 4 { check_vertices(scene, after, advice) } else { Ok(()) }
}

/// Reads, mends and refines the surface of a problem that only needs so many edges, as in [`resolution`].
pub fn load_refined(scene: &Scene, edges_per_side: f64, task: &Task) -> Result<Mended> {
    let mut mended = load(scene, task)?;
    let resolution = resolution(&mended.mesh, edges_per_side);
    refine(&mut mended, &resolution, "set refine=false", scene, task)?;
    Ok(mended)
}

/// What errors call the surface.
pub fn name(scene: &Scene) -> String {
    scene.input.as_ref().map_or_else(|| format!("the {}", scene.params.get(&SHAPE)), |path| path.display().to_string())
}

pub fn laplacian(mesh: &Mesh, params: &Params, task: &Task) -> Result<Laplacian> {
    task.begin("Building the Laplacian")?;
    // Markov's parameter has the same key, and goes lower.
    let neighbours = (params.number(&NEIGHBOURS) as u64).max(FEWEST_NEIGHBOURS);
    Ok(Laplacian::robust(mesh, neighbours as usize, &task.progress()).ok_or(Cancelled)?)
}

fn built_in(scene: &Scene) -> Result<Polygons> {
    let shape = Shape::named(&scene.params.get(&SHAPE).to_string()).context("there is no such shape")?;
    if !scene.params.is_on(&POINTS) {
        return Ok(shape.mesh(scene.size as usize).into());
    }
    let mesh = shape.mesh(SAMPLED_SHAPE_VERTICES);
    let mut area = 0.0;
    let running_area = |&triangle: &[u32; 3]| {
        area += mesh.area_vector(triangle).length();
        area
    };
    let areas: Vec<f64> = mesh.triangles.iter().map(running_area).collect();
    let point = |index: u32| {
        let random = in_unit_cube([scene.seed, SAMPLING_STREAM], index).as_dvec3();
        let [a, b, c] = mesh.corners(mesh.triangles[areas.partition_point(|so_far| *so_far < random.x * area)]);
        a.lerp(b.lerp(c, random.z), random.y.sqrt())
    };
    Ok(Polygons { positions: (0..scene.size as u32).map(point).collect(), ..Polygons::default() })
}

/// The label of the part whose rows have the greatest weight together.
fn heaviest_part(parts: &[u32], weights: impl IntoIterator<Item = (u32, f64)>) -> u32 {
    let mut sums = vec![0.0; parts.len()];
    weights.into_iter().for_each(|(row, weight)| sums[parts[row as usize] as usize] += weight);
    (0..sums.len()).rev().max_by(|&a, &b| f64::total_cmp(&sums[a], &sums[b])).unwrap_or(0) as u32
}

/// Whether each vertex lies on the largest part. A cloud's `parts` are its Laplacian's.
pub fn on_largest_part(mesh: &Mesh, parts: &[u32]) -> Vec<bool> {
    let largest = if mesh.is_cloud() {
        heaviest_part(parts, (0..parts.len() as u32).map(|point| (point, 1.0)))
    } else {
        heaviest_part(parts, mesh.triangles.iter().map(|&triangle| (triangle[0], mesh.area_vector(triangle).length())))
    };
    parts.iter().map(|part| *part == largest).collect()
}

fn keep_largest_part(mended: &mut Mended, params: &Params, task: &Task) -> Result<()> {
    let parts =
        if mended.mesh.is_cloud() { laplacian(&mended.mesh, params, task)?.parts() } else { mended.mesh.parts() };
    let is_kept = on_largest_part(&mended.mesh, &parts);
    let dropped = is_kept.iter().filter(|is_kept| !**is_kept).count();
    mended.warnings.extend((dropped > 0).then(|| format!("vertices left out with the smaller parts: {dropped}")));
    mended.keep(|vertex| is_kept[vertex])
}

pub fn count_parts(parts: &[u32]) -> usize {
    parts.iter().zip(0..).filter(|&(&part, row)| part == row).count()
}

pub fn inspect(scene: &Scene, task: &Task) -> Result<Metrics> {
    let Mended { mesh, scale, file_vertices, file_colours, vertex_of_file, warnings, table, .. } = load(scene, task)?;
    let topology = (!mesh.is_cloud()).then(|| Topology::of(&mesh));
    let (vertices, components, area) = if let Some(topology) = &topology {
        (mesh.positions.len(), topology.components, mesh.area())
    } else {
        let laplacian = laplacian(&mesh, &scene.params, task)?;
        (vertex_of_file.iter().flatten().count(), count_parts(&laplacian.parts()), laplacian.area())
    };
    let ([low, high], topology) = (mesh.extent(), topology.as_ref());
    let report = [
        ("kind", json!(if mesh.is_cloud() { "point cloud" } else { "mesh" })),
        ("file_vertices", json!(file_vertices)),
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
    Ok(report.chain(table.into_iter().flat_map(|table| table.facts(""))).collect())
}
