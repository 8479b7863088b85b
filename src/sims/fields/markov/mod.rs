//! A Markov chain on the k-nearest-neighbour graph: `u <- P u`, with `P_ij` proportional to `exp(-d_ij² / t)`.
//!
//! Each backend builds the graph for itself before its first step, and all find the same one.

mod chain;
mod cpu;
mod gpu;
mod scheme;
mod validate;

use std::sync::Arc;

use anyhow::Result;

use self::chain::MarkovChain;
use self::scheme::MarkovScheme;
use super::domain::Domain;
use super::evolving::{EvolvingField, Paint, Schedule};
use super::params::{POINTS, REFINE, SHAPE, SOURCE, SOURCE_TOOL, SPOT_RADIUS, param, with_loading};
use super::{load, simulation};
use crate::geometry::{MOST_NEIGHBOURS, NeighbourTree};
use crate::model::{
    Case, FieldInfo, FieldKind, Outline, ParamKind, ParamSpec, Place, Scene, SimulationInfo, Task, Tool, Value,
    format_number,
};

const MIN_PACE_FACTOR: f64 = 0.2;

const K: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "k",
        "Neighbours",
        ParamKind::Count { min: 2, max: MOST_NEIGHBOURS as u64 },
        Value::Count(32),
        "How many nearest points a point averages over, itself included.",
    )
};
const T: ParamSpec = param(
    "t",
    "Kernel width, t",
    ParamKind::Automatic { min: 1e-30, max: 1e30 },
    Value::Auto,
    "In the file's units squared. With auto, a typical point's mean squared distance to its neighbours.",
);

const NOT_REFINED: ParamSpec =
    ParamSpec { place: Place::Hidden, help: "Does nothing here: the chain runs on the file's own points.", ..REFINE };

static PARAMS: [ParamSpec; 19] = with_loading(&[SHAPE, K, T, SOURCE, SPOT_RADIUS, POINTS, NOT_REFINED]);

static INFO: SimulationInfo = SimulationInfo {
    name: "markov",
    items: "points",
    item: "Point",
    params: &PARAMS,
    tools: &[
        Tool { is_default: true, ..Tool::painting("Paint", "Drag on the points to set them to 1.") },
        Tool::painting("Erase", "Drag to set them to 0."),
        SOURCE_TOOL,
    ],
    default_end: 100.0,
    default_pace: 10.0,
    cases: &[Case { name: "markov", run: validate::markov, takes_input: true }],
    ..super::INFO
};

simulation!(Markov, INFO, |scene: &Scene| 300.0 + 19.0 * scene.params.number(&K), build);

fn build(scene: &Scene, task: &Task) -> Result<EvolvingField> {
    let mut scene = scene.clone();
    if scene.input.is_none() {
        scene.set(POINTS.key, "true")?;
    }
    let repaired = load::load(&scene, task)?;

    task.begin("Boxing the points")?;
    let scale = repaired.scale;
    let t = scene.params.chosen(&T).map(|t| t / (scale * scale));
    let chain = MarkovChain::new(NeighbourTree::new(&repaired.mesh.positions), scene.params.number(&K) as usize, t);
    let points = chain.points();

    task.begin("Placing the spots")?;
    let domain = Domain::new(repaired, &scene);
    let mut outline = Outline {
        work: Some((points * (chain.neighbours + 1)) as f64),
        step_time: 1.0,
        has_unitless_time: true,
        // A finer cloud takes more steps to spread as far.
        pace_factor: Some((points as f64 / super::INFO.default_size as f64).max(MIN_PACE_FACTOR)),
        fields: vec![FieldInfo { name: "u", label: "Value", unit: "", kind: FieldKind::Radiant, range: [0.0, 1.0] }],
        notes: vec![
            format!("t is {} units². Time counts steps.", format_number(chain.t * scale * scale)),
            "The points are sorted on the CPU as they load. The backend itself finds their neighbours.".to_owned(),
        ],
        ..EvolvingField::outline_on(&domain, "Value")
    };
    if scene.input.is_none() {
        outline.param_places.push((POINTS.key, Place::Hidden));
    }

    Ok(EvolvingField {
        scheme: Arc::new(MarkovScheme::new(chain, &domain)),
        domain,
        outline,
        paints: vec![Paint::unheld(1.0), Paint::unheld(0.0)],
        mean_weights: vec![1.0 / points as f32; points],
        total_weight: points as f64,
        steps_per_sample: 10,
        schedule: Schedule::uniform(1.0),
    })
}
