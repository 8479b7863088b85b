//! Turing patterns: Gray and Scott's reaction, explicit, between implicit steps of diffusion.
//!
//! ```text
//! du/dt = Du Δu - u v² + feed (1 - u)
//! dv/dt = Dv Δv + u v² - (feed + kill) v,   Dv = Du / 2
//! ```

mod law;
mod validate;

use std::sync::Arc;

use anyhow::Result;

use self::law::Reaction;
use super::diffusion::{Diffusion, Problem};
use super::domain::Domain;
use super::evolving::{Evolving, Paint, Schedule};
use super::params::{FORMAT_1, NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, SOURCE_TOOL, param, with_loading};
use super::{load, simulation};
use crate::geometry::{Mended, Resolution};
use crate::model::{
    Case, FieldInfo, FieldKind, Outline, ParamKind, ParamSpec, Params, Place, Scene, SimulationInfo, Task, Tool, Value,
};

const STEP_TIME: f64 = 2.0;
/// A wavelength of the patterns is about this many times the square root of `Du`.
const WAVELENGTH_OVER_REACH: f64 = 26.0;
/// With fewer edges to a wavelength, a pattern freezes or fades.
const EDGES_PER_WAVELENGTH: f64 = 6.0;
/// Edges up to this much longer than that are left whole, so that their mean is about right.
const EDGE_ALLOWANCE: f64 = 1.3;
const MOST_ROUNDS: usize = 12;
/// Subdividing stops once it has passed this many vertices.
const MOST_VERTICES: usize = 250_000;
/// Far below the error of the time step.
const TOLERANCE: f64 = 1e-4;
/// The values of u and v that nothing happens in, and those that start a pattern.
const BLANK: [f32; 2] = [1.0, 0.0];
const SEED: [f32; 2] = [0.5, 0.3];

const PATTERNS: [&str; 5] = ["coral", "spots", "maze", "holes", "waves"];
/// The feed and the kill of each.
const RATES: [[f64; 2]; PATTERNS.len()] =
    [[0.0545, 0.062], [0.03, 0.062], [0.029, 0.057], [0.039, 0.058], [0.018, 0.051]];

const PATTERN: ParamSpec =
    ParamSpec::choice("pattern", "Pattern", &PATTERNS, "A preset of the feed and the kill.").live();
const FEED: ParamSpec = param(
    "feed",
    "Feed",
    ParamKind::Automatic { min: 0.0, max: 0.1 },
    Value::Auto,
    "How fast u is supplied. With auto, the pattern's.",
)
.live();
const KILL: ParamSpec = param(
    "kill",
    "Kill",
    ParamKind::Automatic { min: 0.03, max: 0.08 },
    Value::Auto,
    "How fast v is removed. With auto, the pattern's.",
)
.live();
const WAVELENGTH: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "wavelength",
        "Pattern size",
        ParamKind::Real { min: 0.02, max: 0.3 },
        Value::Real(0.06),
        "The wavelength, as a share of the square root of the area. The mesh is refined to suit it.",
    )
};

const EVEN_REFINEMENT: ParamSpec = param(
    "even_refinement",
    "Refine evenly",
    ParamKind::Switch,
    Value::Switch(false),
    "Halves all long edges at once, as on a built-in shape. That keeps a regular mesh regular, but multiplies slivers.",
);

static PARAMS: [ParamSpec; 22] =
    with_loading(&[SHAPE, PATTERN, WAVELENGTH, FEED, KILL, SOURCE, POINTS, NEIGHBOURS, REFINE, EVEN_REFINEMENT]);

static INFO: SimulationInfo = SimulationInfo {
    name: "turing",
    params: &PARAMS,
    format_1_params: &[FORMAT_1[0], FORMAT_1[1], (EVEN_REFINEMENT.key, "true")],
    tools: &[
        Tool { is_default: true, ..Tool::painting("Seed", "Drag on the surface to start the pattern there.") },
        Tool::painting("Erase", "Drag to wipe the pattern away."),
        SOURCE_TOOL,
    ],
    default_end: 4000.0,
    default_pace: 500.0,
    cases: &[Case { name: "turing", run: validate::turing, takes_input: true }],
    ..super::INFO
};

simulation!(Turing, INFO, |_| 1100.0, build);

/// The pattern's own value of the feed or the kill.
fn preset_rate(key: &str, params: &Params) -> Option<f64> {
    let index = [FEED.key, KILL.key].iter().position(|known| *known == key)?;
    Some(RATES[params.index(&PATTERN)][index])
}

/// The feed and the kill.
fn rates(params: &Params) -> [f32; 2] {
    let [feed, kill] = RATES[params.index(&PATTERN)];
    [params.chosen(&FEED).unwrap_or(feed) as f32, params.chosen(&KILL).unwrap_or(kill) as f32]
}

fn subdivide(mended: &mut Mended, max_edge: f64, scene: &Scene, task: &Task) -> Result<()> {
    task.begin("Subdividing")?;
    let before = mended.mesh.positions.len();
    mended.subdivide(max_edge, MOST_ROUNDS, MOST_VERTICES, &task.progress())?;
    let after = mended.mesh.positions.len();
    if after > before + before / 4 { load::check_vertices(scene, after, "raise wavelength") } else { Ok(()) }
}

fn build(scene: &Scene, task: &Task) -> Result<Evolving> {
    let mut mended = load::load(scene, task)?;
    let share = scene.params.number(&WAVELENGTH);
    let resolution = load::resolution(&mended.mesh, EDGES_PER_WAVELENGTH / (EDGE_ALLOWANCE * share));
    if scene.params.is_on(&REFINE) && (scene.input.is_none() || scene.params.is_on(&EVEN_REFINEMENT)) {
        let max_edge = EDGE_ALLOWANCE * share * mended.mesh.area().sqrt() / EDGES_PER_WAVELENGTH;
        subdivide(&mut mended, max_edge, scene, task)?;
    } else {
        load::refine(&mut mended, &Resolution { slack: 1.0, ..resolution }, "raise wavelength", scene, task)?;
    }
    let laplacian = load::laplacian(&mended.mesh, &scene.params, task)?;
    let domain = Domain::new(mended, scene);

    // The spacing over most of the area, which a cloud or a very large mesh may have kept.
    let (area, shares) = (laplacian.area(), Evolving::shares_of(&laplacian.mass));
    let spacing: f64 = laplacian.mass.iter().map(|mass| mass.sqrt() * mass / area).sum();
    let wavelength = (share * area.sqrt()).max(EDGES_PER_WAVELENGTH * spacing);
    let t = STEP_TIME * (wavelength / WAVELENGTH_OVER_REACH).powi(2);
    let problem = Problem { ts: &[t, t / 2.0], max_level: 0, has_remainders: false, tolerance: TOLERANCE };
    let diffusion = Diffusion::new(laplacian, problem, task)?;

    let mut notes = diffusion.notes();
    notes.extend(domain.note_on_added_vertices());
    let widened = wavelength / area.sqrt();
    notes.extend(
        (widened > 1.1 * share)
            .then(|| format!("The pattern's size is {widened:.2}, the finest that the points resolve.")),
    );
    let field = |name, label, kind, range| FieldInfo { name, label, unit: "", kind, range };
    let outline = Outline {
        work: diffusion.work(),
        variant: if diffusion.work().is_some() { "" } else { "direct" }.to_owned(),
        step_time: STEP_TIME,
        has_unitless_time: true,
        fields: vec![
            field("u", "Substrate", FieldKind::Sequential, [0.2, 1.0]),
            field("v", "Activator", FieldKind::Radiant, [0.0, 0.4]),
        ],
        notes,
        ..Evolving::outline_on(&domain, "Substrate")
    };
    Ok(Evolving {
        law: Arc::new(Reaction { diffusion, wavelength, seed: scene.seed, scale: domain.mended.scale }),
        paints: [SEED, BLANK].map(|values| Paint { values, holds: false }).into(),
        measure: area * domain.mended.scale.powi(2),
        domain,
        outline,
        shares,
        steps_per_sample: 10,
        schedule: Schedule::even(STEP_TIME),
    })
}
