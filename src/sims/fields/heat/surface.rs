//! Builds a heat run on a surface or a sheet.

use std::sync::Arc;

use anyhow::Result;

use super::conduction;
use super::description::describe;
use super::initial::{self, InitialCondition};
use super::params::{TIME_STEP, UNIT};
use super::place::MAX_OFFSET;
use super::problem::{Form, Problem};
use super::sheet;
use super::surface_scheme::SurfaceScheme;
use super::timing::Timing;
use crate::geometry::{Laplacian, RepairedMesh, Resolution, closest_triangle, convex, covers_whole_sides};
use crate::model::Task;
use crate::sims::fields::diffusion::{Diffusion, DiffusionOptions};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::evolving::{EvolvingField, LinearForm};
use crate::sims::fields::load;

/// At this resolution a temperature is within about half a percent of the range.
const EDGES_PER_SIDE: f64 = 22.0;
/// Watts come from gradients, which need a finer mesh.
const THERMAL_EDGES_PER_SIDE: [f64; 2] = [70.0, 300.0];
/// A sheet that is cooled by convection has this many edges along the length in which it cools by a factor of e.
const EDGES_PER_COOLING_LENGTH: f64 = 4.0;
/// A mesh is not refined while its edges are within this factor of the target length.
const REFINING_SLACK: f64 = 1.1;

/// What the mesh is refined to: short edges everywhere, and shorter ones at the borders of regions.
fn resolution(repaired: &RepairedMesh, problem: &Problem) -> Resolution {
    let params = &problem.scene.params;
    let edges_per_side = match (problem.form, problem.properties.conductivity) {
        (Form::Sheet(thickness), Some(conductivity)) => {
            let cooling_length = (conductivity * thickness / (2.0 * problem.convection)).sqrt() / problem.metres;
            let [fewest, most] = THERMAL_EDGES_PER_SIDE;
            (EDGES_PER_COOLING_LENGTH * repaired.mesh.area().sqrt() / cooling_length).clamp(fewest, most)
        }
        _ => EDGES_PER_SIDE,
    };
    let base = load::resolution(&repaired.mesh, edges_per_side);
    let mut regions = problem.layout.regions();
    // Beside a whole held side, short edges only resolve the thin boundary layer of the first moments.
    // A long step passes over those moments.
    if let Some(diffusivity) = problem.properties.diffusivity
        && let Some(step) = params.get(TIME_STEP)
    {
        let layer_thickness = (diffusivity * step).sqrt() / (params.get(UNIT).in_metres() * repaired.scale);
        if layer_thickness > base.max_edge / 2.0 {
            regions.retain(|&region| !covers_whole_sides(&repaired.mesh, region));
        }
    }
    let keeps_edges = problem.layout.lists_vertices() || initial::is_given_at_vertices(params);
    Resolution { slack: REFINING_SLACK, regions, keeps_edges, ..base }
}

/// The temperature at each probe: interpolated in the closest triangle, or on a cloud that of the closest point.
fn probes(problem: &Problem, domain: &Domain) -> Result<Vec<LinearForm>> {
    let mesh = &domain.repaired.mesh;
    let mut forms = Vec::new();
    for probe in &problem.layout.probes {
        let point = Problem::probe_point(probe, &domain.repaired);
        let (offset, terms) = if mesh.is_cloud() {
            let distances = mesh.positions.iter().map(|position| position.distance(point)).zip(0..);
            let (distance, closest) = distances.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            (distance - domain.spacing, vec![(closest, 1.0)])
        } else {
            let (index, closest) = closest_triangle(mesh, point);
            let weights = convex::barycentric(mesh.corners(mesh.triangles[index]), closest);
            (closest.distance(point), mesh.triangles[index].into_iter().zip(weights).collect())
        };
        let half_thickness =
            if let Form::Sheet(thickness) = problem.form { thickness / 2.0 / problem.metres } else { 0.0 };
        if !(..=MAX_OFFSET + half_thickness).contains(&offset) {
            return Err(problem.stray_probe(probe, offset, &domain.repaired));
        }
        forms.push(LinearForm::mean(terms).about(problem.layout.ambient));
    }
    Ok(forms)
}

/// `tolerance` is the fraction of its initial error that a step's Chebyshev iterations may leave.
pub fn build(problem: &Problem, mut repaired: RepairedMesh, tolerance: f64, task: &Task) -> Result<EvolvingField> {
    let scene = problem.scene;
    let resolution = resolution(&repaired, problem);
    load::refine(&mut repaired, &resolution, "set refine=false", scene, task)?;
    load::make_finer(&mut repaired, scene, task)?;

    let mesh = repaired.mesh.clone();
    let (laplacian, domain) =
        rayon::join(move || load::laplacian(&mesh, &scene.params, task), || Domain::new(repaired, scene));
    let laplacian = laplacian?;

    task.begin("Placing the heat")?;
    let initial = InitialCondition::new(problem, &domain, Some(&laplacian))?;
    let probes = probes(problem, &domain)?;
    let mesh_area = if domain.is_cloud() { laplacian.area() } else { domain.repaired.mesh.area() };
    if problem.has_watts() || problem.is_steady {
        let body = sheet::body(problem, &domain, laplacian, mesh_area, &initial, probes)?;
        return conduction::build(problem, domain, body, initial, task);
    }

    let square_unit = domain.repaired.scale.powi(2);
    let area = mesh_area * square_unit;
    let timing = Timing::new(problem, mesh_area, area, |diffusivity| response_times(&laplacian, diffusivity))?;
    let options = DiffusionOptions {
        diffusion_times: &[timing.mesh_diffusivity * timing.schedule.first_step],
        first_level: 0,
        max_level: timing.schedule.max_level,
        has_remainders: true,
        tolerance,
    };
    let diffusion = Diffusion::new(laplacian, options, task)?;

    let mut description = describe(problem, &domain, &initial, &[]);
    description.time = timing.info();
    description.cost = diffusion.cost();
    description.input.notes.push(timing.note());
    description.input.notes.extend(domain.note_on_added_vertices());
    description.input.notes.extend(diffusion.notes());

    let paints = initial.paints();
    let ambient = problem.layout.ambient;
    let scheme = Arc::new(SurfaceScheme { diffusion, initial, ambient, area, diffusivity: timing.diffusivity });
    let mass = &scheme.diffusion.laplacian.mass;
    let field = EvolvingField::new(domain, scheme.clone(), description, timing.schedule, mass, square_unit);
    Ok(EvolvingField { paints, meters: probes, total_weight: area, ..field })
}

/// The time in which each vertex follows its neighbours.
fn response_times(laplacian: &Laplacian, mesh_diffusivity: f64) -> Vec<f64> {
    (0..laplacian.rows()).map(|row| laplacian.mass[row] / (mesh_diffusivity * laplacian.diagonal(row))).collect()
}
