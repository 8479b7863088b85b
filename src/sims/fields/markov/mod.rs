//! A Markov chain on the k-nearest-neighbour graph: `u <- P u`, with `P_ij` proportional to `exp(-d_ij² / t)`.
//!
//! Each backend builds the graph for itself before its first step, and all find the same one.

mod chain;
mod cpu;
mod gpu;
mod scheme;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use self::chain::MarkovChain;
use self::scheme::MarkovScheme;
use super::declaration::{COMMON_INFO, simulation};
use super::domain::Domain;
use super::evolving::{EvolvingField, Paint, Schedule};
use super::load;
use super::params::{POINTS, REFINE, SHAPE, SOURCE, SOURCE_TOOL, SPOT_RADIUS, with_loading};
use crate::geometry::{MAX_NEIGHBOURS, NeighbourTree};
use crate::model::{
    CostInfo, FieldInfo, FieldKind, InputReport, Param, ParamSpec, Place, RunDescription, Scene, SimulationInfo, Task,
    TimeInfo, Tool, format_number,
};

const MIN_PACE_FACTOR: f64 = 0.2;

const K: Param<usize> = Param::count("k", "Neighbours", [2, 32, MAX_NEIGHBOURS as u64])
    .help("How many nearest points a point averages over, itself included.");

const T: Param<Option<f64>> = Param::real_or_auto("t", "Kernel width, t", [1e-30, 1e30])
    .help("In the file's units squared. With auto, a typical point's mean squared distance to its neighbours.")
    .folded();

/// The parameter `refine` goes with a file from scene to scene, so Markov has it too.
const UNUSED_REFINE: Param<bool> =
    REFINE.help("Does nothing here: the chain runs on the file's own points.").placed(Place::Hidden);

static PARAMS: [ParamSpec; 19] =
    with_loading(&[SHAPE.spec, K.spec, T.spec, SOURCE.spec, SPOT_RADIUS.spec, POINTS.spec, UNUSED_REFINE.spec]);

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
    ..COMMON_INFO
};

simulation!(Markov, INFO, |scene: &Scene| 300.0 + 19.0 * scene.params.get(K) as f64, build);

fn build(scene: &Scene, task: &Task) -> Result<EvolvingField> {
    let mut scene = scene.clone();
    if scene.input.is_none() {
        scene.set(POINTS.key(), "true")?;
    }
    let repaired = load::load(&scene, task)?;

    task.begin("Boxing the points")?;
    let scale = repaired.scale;
    let t = scene.params.get(T).map(|t| t / (scale * scale));
    let chain = MarkovChain::new(NeighbourTree::new(&repaired.mesh.positions), scene.params.get(K), t);
    let points = chain.points();

    task.begin("Placing the spots")?;
    let domain = Domain::new(repaired, &scene);
    let base = EvolvingField::description_on(&domain, "Value");
    let mut description = RunDescription {
        fields: vec![FieldInfo { name: "u", label: "Value", unit: "", kind: FieldKind::Radiant, range: [0.0, 1.0] }],
        time: TimeInfo {
            step_time: 1.0,
            is_unitless: true,
            // A finer cloud takes more steps to spread as far.
            pace_factor: Some((points as f64 / COMMON_INFO.default_size as f64).max(MIN_PACE_FACTOR)),
            ..base.time
        },
        cost: CostInfo { work: Some((points * (chain.neighbours + 1)) as f64), ..base.cost },
        input: InputReport {
            notes: vec![
                format!("t is {} units². Time counts steps.", format_number(chain.t * scale * scale)),
                "The points are sorted on the CPU as they load. The backend itself finds their neighbours.".to_owned(),
            ],
            ..base.input
        },
        ..base
    };
    if scene.input.is_none() {
        description.panels.param_places.push((POINTS.key(), Place::Hidden));
    }

    let scheme = Arc::new(MarkovScheme::new(chain, &domain));
    Ok(EvolvingField {
        paints: vec![Paint::unheld(&[1.0]), Paint::unheld(&[0.0])],
        steps_per_sample: 10,
        ..EvolvingField::new(domain, scheme, description, Schedule::uniform(1.0), &vec![1.0; points], 1.0)
    })
}
