//! Turing patterns: the Gray-Scott model, with an explicit step of reaction after each implicit step of diffusion.
//!
//! ```text
//! du/dt = Du Δu - u v² + feed (1 - u)
//! dv/dt = Dv Δv + u v² - (feed + kill) v,   Dv = Du / 2
//! ```

mod params;
mod scheme;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use self::params::{EVEN_REFINEMENT, PARAMS, WAVELENGTH};
use self::scheme::{BACKGROUND, GrayScott, SEED, TIME_STEP};
use super::declaration::{COMMON_INFO, simulation};
use super::diffusion::{Diffusion, DiffusionOptions};
use super::domain::Domain;
use super::evolving::{EvolvingField, Paint, Schedule};
use super::load;
use super::params::{FORMAT_1, REFINE, SOURCE_TOOL};
use crate::geometry::{RepairedMesh, Resolution};
use crate::model::{FieldInfo, FieldKind, InputReport, RunDescription, Scene, SimulationInfo, Task, TimeInfo, Tool};

/// A wavelength of the patterns is about this many times the diffusion length, the square root of `Du`.
const DIFFUSION_LENGTHS_PER_WAVELENGTH: f64 = 26.0;
/// With fewer edges to a wavelength, a pattern freezes or fades.
const EDGES_PER_WAVELENGTH: f64 = 6.0;
/// Edges within this factor of the target length are not split, so that the mean length is about the target.
const EDGE_ALLOWANCE: f64 = 1.3;
const MAX_SUBDIVISION_ROUNDS: usize = 12;
/// Subdividing stops once it has passed this many vertices.
const MAX_SUBDIVIDED_VERTICES: usize = 250_000;
/// The fraction of its initial error that a step's solve may leave. It is far below the error of the time step.
const TOLERANCE: f64 = 1e-4;
/// The user is told where the wavelength has to be this many times what they asked for.
const NOTED_WIDENING: f64 = 1.1;

static INFO: SimulationInfo = SimulationInfo {
    name: "turing",
    params: &PARAMS,
    is_chaotic: true,
    format_1_params: &[FORMAT_1[0], FORMAT_1[1], (EVEN_REFINEMENT.key(), "true")],
    tools: &[
        Tool { is_default: true, ..Tool::painting("Seed", "Drag on the surface to start the pattern there.") },
        Tool::painting("Erase", "Drag to wipe the pattern away."),
        SOURCE_TOOL,
    ],
    default_end: 4000.0,
    default_pace: 500.0,
    ..COMMON_INFO
};

simulation!(Turing, INFO, |_| 1100.0, build);

/// Refines the mesh until it resolves `relative_wavelength`, which is a fraction of the square root of the area.
fn refine(repaired: &mut RepairedMesh, relative_wavelength: f64, scene: &Scene, task: &Task) -> Result<()> {
    const ADVICE: &str = "raise wavelength";
    let is_even = scene.params.get(REFINE) && (scene.input.is_none() || scene.params.get(EVEN_REFINEMENT));
    if !is_even {
        let resolution =
            load::resolution(&repaired.mesh, EDGES_PER_WAVELENGTH / (EDGE_ALLOWANCE * relative_wavelength));
        return load::refine(repaired, &Resolution { slack: 1.0, ..resolution }, ADVICE, scene, task);
    }

    task.begin("Subdividing")?;
    let max_edge = EDGE_ALLOWANCE * relative_wavelength * repaired.mesh.area().sqrt() / EDGES_PER_WAVELENGTH;
    let vertices_before = repaired.mesh.positions.len();
    repaired.subdivide(max_edge, MAX_SUBDIVISION_ROUNDS, MAX_SUBDIVIDED_VERTICES, &task.progress())?;
    load::check_growth(scene, vertices_before, repaired.mesh.positions.len(), ADVICE)
}

fn build(scene: &Scene, task: &Task) -> Result<EvolvingField> {
    let relative_wavelength = scene.params.get(WAVELENGTH);
    let mut repaired = load::load(scene, task)?;
    refine(&mut repaired, relative_wavelength, scene, task)?;
    let laplacian = load::laplacian(&repaired.mesh, &scene.params, task)?;
    let domain = Domain::new(repaired, scene);
    let area = laplacian.area();

    // A cloud or a very large mesh may still be too coarse. It then gets the shortest wavelength that it resolves.
    let mean_spacing: f64 = laplacian.mass.iter().map(|mass| mass.sqrt() * mass / area).sum();
    let wavelength = (relative_wavelength * area.sqrt()).max(EDGES_PER_WAVELENGTH * mean_spacing);
    let t = TIME_STEP * (wavelength / DIFFUSION_LENGTHS_PER_WAVELENGTH).powi(2);
    let options = DiffusionOptions {
        diffusion_times: &[t, t / 2.0],
        first_level: 0,
        max_level: 0,
        has_remainders: false,
        tolerance: TOLERANCE,
    };
    let diffusion = Diffusion::new(laplacian, options, task)?;

    let mut notes = diffusion.notes();
    notes.extend(domain.note_on_added_vertices());
    let widened = wavelength / area.sqrt();
    if widened > NOTED_WIDENING * relative_wavelength {
        notes.push(format!("The pattern's size is {widened:.2}, the finest that the points resolve."));
    }
    let field = |name, label, kind, range| FieldInfo { name, label, unit: "", kind, range };
    let base = EvolvingField::description_on(&domain, "Substrate");
    let description = RunDescription {
        fields: vec![
            field("u", "Substrate", FieldKind::Sequential, [0.2, 1.0]),
            field("v", "Activator", FieldKind::Radiant, [0.0, 0.4]),
        ],
        time: TimeInfo { step_time: TIME_STEP, is_unitless: true, ..base.time },
        cost: diffusion.cost(),
        input: InputReport { notes, ..base.input },
        ..base
    };

    let scale = domain.repaired.scale;
    let scheme = Arc::new(GrayScott { diffusion, wavelength, seed: scene.seed, scale });
    let mass = &scheme.diffusion.laplacian.mass;
    Ok(EvolvingField {
        paints: vec![Paint::unheld(&SEED), Paint::unheld(&BACKGROUND)],
        steps_per_sample: 10,
        ..EvolvingField::new(domain, scheme.clone(), description, Schedule::uniform(TIME_STEP), mass, scale * scale)
    })
}
