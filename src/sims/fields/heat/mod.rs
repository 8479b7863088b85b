//! Heat: backward Euler steps with the robust Laplacian.

mod law;
mod layout;
mod start;
#[cfg(test)]
mod tests;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use self::law::Conduction;
use self::layout::Layout;
use self::start::Start;
use super::diffusion::{Diffusion, Problem};
use super::domain::Domain;
use super::evolving::{Evolving, Paint, Schedule, split};
use super::params::{
    FORMAT_1, NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, SOURCE_TOOL, SPOT_RADIUS, param, with_loading,
};
use super::{load, simulation};
use crate::formats::vertex_values;
use crate::geometry::{Laplacian, Mended, Resolution, covers_whole_sides};
use crate::model::{
    Case, FieldInfo, FieldKind, Outline, ParamKind, ParamSpec, Params, Place, Scene, SimulationInfo, Task, Tool, Value,
    format_number,
};

/// With `auto`, the diffusivity is this share of the area per second, so that any mesh is watchable in any units.
const AREA_PER_SECOND: f64 = 5e-4;
const USUAL_STEP_SECONDS: f64 = 0.02;
/// The share of the error that a step's solve may leave.
const TOLERANCE: f64 = 1e-6;
/// Beyond this many times the area, a step's matrix is too close to singular.
const LONGEST_REACH: f64 = 1e4;

/// The first of growing steps is as short as the time in which one vertex in so many follows its neighbours.
const QUICKEST_ONE_IN: usize = 20;
/// With so many edges along a side, a temperature is within about half a percent of the range.
const EDGES_PER_SIDE: f64 = 22.0;
/// A mesh with edges up to so many times as long is left alone.
const REFINING_SLACK: f64 = 1.1;

const UNITS: [&str; 7] = ["m", "cm", "mm", "um", "km", "in", "ft"];
const METRES: [f64; UNITS.len()] = [1.0, 1e-2, 1e-3, 1e-6, 1e3, 0.0254, 0.3048];

const UNIT: ParamSpec =
    param("unit", "Length unit", ParamKind::Choice(&UNITS), Value::Choice("m"), "What a length of 1 in the file is.");
const DIFFUSIVITY: ParamSpec = ParamSpec {
    unit: "m²/s",
    place: Place::Main,
    ..param(
        "diffusivity",
        "Diffusivity",
        ParamKind::Automatic { min: 1e-20, max: 1e12 },
        Value::Auto,
        "Copper has 1.11e-4, steel 1.2e-5 and glass 3.4e-7. With auto it is 1/2000 of the area per second.",
    )
};
const TIME_STEP: ParamSpec = ParamSpec {
    unit: "s",
    ..param(
        "time_step",
        "Time step",
        ParamKind::Automatic { min: 1e-15, max: 1e15 },
        Value::Auto,
        "Any length is stable; a longer step is less accurate. With auto, the steps follow the problem.",
    )
};
const GROWING_STEPS: ParamSpec = param(
    "growing_steps",
    "Let the steps grow",
    ParamKind::Switch,
    Value::Switch(true),
    "With a diffusivity and no time step, steps lengthen as the heat slows. Otherwise each is 1e-5 of area over diffusivity.",
);
const INITIAL: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "initial",
        "Start from",
        ParamKind::ChoiceOrFile(&["spots", "colours", "cold"]),
        Value::Choice("spots"),
        "Hot spots, the brightness of the vertex colours, zero, or a CSV file with a value for each vertex.",
    )
};
const INITIAL_COLUMN: ParamSpec =
    ParamSpec::column(vertex_values::VALUE, "The column of the initial table that has the values.");
const INITIAL_VERTEX_COLUMN: ParamSpec = ParamSpec::column(
    vertex_values::VERTEX,
    "The column of the initial table that has each row's vertex, counted from 0.",
);
const HOLD: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "hold",
        "Hold",
        ParamKind::Choice(&["nothing", "spots", "rim", "both"]),
        Value::Choice("nothing"),
        "Keeps the middles of the spots, or the mesh's open edges, at their starting temperature.",
    )
};

static PARAMS: [ParamSpec; 26] = with_loading(&[
    SHAPE,
    DIFFUSIVITY,
    INITIAL,
    INITIAL_COLUMN,
    INITIAL_VERTEX_COLUMN,
    HOLD,
    UNIT,
    TIME_STEP,
    GROWING_STEPS,
    SOURCE,
    SPOT_RADIUS,
    POINTS,
    NEIGHBOURS,
    REFINE,
]);

static INFO: SimulationInfo = SimulationInfo {
    name: "heat",
    takes_layout: true,
    params: &PARAMS,
    format_1_params: &[FORMAT_1[0], FORMAT_1[1], FORMAT_1[2], (GROWING_STEPS.key, "false")],
    tools: &[
        Tool { is_default: true, ..Tool::painting("Heat", "Drag on the surface to paint heat.") },
        Tool::painting("Erase", "Drag to take heat away, and to release what is held."),
        Tool::painting("Hold hot", "Drag to paint a region that stays hot."),
        Tool::painting("Hold cold", "Drag to paint a region that stays cold."),
        SOURCE_TOOL,
    ],
    cases: &[Case { name: "heat", run: validate::heat, takes_input: true }],
    ..super::INFO
};

// The peak comes while the tufted cover and the Laplacian exist together.
simulation!(Heat, INFO, |_| 1100.0, build);

fn build(scene: &Scene, task: &Task) -> Result<Evolving> {
    build_with(scene, TOLERANCE, task)
}

/// Steps that start short enough for the mesh's small triangles, and double up to `longest_step`.
fn growing_schedule(laplacian: &Laplacian, area_per_second: f64, usual_step: f64, longest_step: f64) -> Schedule {
    let response_time = |row: usize| laplacian.mass[row] / (area_per_second * laplacian.diagonal(row));
    let mut times: Vec<f64> = (0..laplacian.rows()).map(response_time).collect();
    let quickest = *times.select_nth_unstable_by(laplacian.rows() / QUICKEST_ONE_IN, f64::total_cmp).1;
    // Halving the usual step keeps the times of the steps apart from the last bits of the mesh.
    let halvings = (usual_step / quickest).log2().ceil().max(0.0);
    let first = usual_step / 2f64.powi(halvings as i32);
    Schedule { first, max_level: (longest_step / first).log2() as u32 }
}

fn resolution(mended: &Mended, layout: &Layout, params: &Params) -> Resolution {
    let usual = load::resolution(&mended.mesh, EDGES_PER_SIDE);
    let mut regions = layout.regions(mended);
    // Beside a whole side, short edges serve only the thin layer of the first moments. A long step passes over those.
    if let Some((diffusivity, step)) = params.chosen(&DIFFUSIVITY).zip(params.chosen(&TIME_STEP)) {
        let first_layer = (diffusivity * step).sqrt() / (METRES[params.index(&UNIT)] * mended.scale);
        if first_layer > usual.max_edge / 2.0 {
            regions.retain(|&region| !covers_whole_sides(&mended.mesh, region));
        }
    }
    let keeps_edges = layout.lists_vertices() || start::is_given_at_vertices(params);
    Resolution { slack: REFINING_SLACK, regions, keeps_edges, ..usual }
}

fn build_with(scene: &Scene, tolerance: f64, task: &Task) -> Result<Evolving> {
    let params = &scene.params;
    let mut mended = load::load(scene, task)?;
    let layout = Layout::read(scene, &mended)?;
    let resolution = resolution(&mended, &layout, params);
    load::refine(&mut mended, &resolution, "set refine=false", scene, task)?;
    let mesh = mended.mesh.clone();
    let (laplacian, domain) =
        rayon::join(move || load::laplacian(&mesh, &scene.params, task), || Domain::new(mended, scene));
    let laplacian = laplacian?;
    task.begin("Placing the heat")?;
    let start = Start::new(scene, &layout, &domain, &laplacian)?;

    let unit_area = if domain.is_cloud() { laplacian.area() } else { domain.mended.mesh.area() };
    let area = unit_area * domain.mended.scale.powi(2);
    let unit = params.index(&UNIT);
    let square_metres = area * METRES[unit].powi(2);
    let diffusivity = params.chosen(&DIFFUSIVITY).unwrap_or(AREA_PER_SECOND * square_metres);
    let pace_factor = params.chosen(&DIFFUSIVITY).map(|chosen| AREA_PER_SECOND * square_metres / chosen);
    let usual_step = USUAL_STEP_SECONDS * pace_factor.unwrap_or(1.0);
    // The diffusivity in the mesh's own units.
    let area_per_second = diffusivity * unit_area / square_metres;
    let longest_step = LONGEST_REACH * square_metres / diffusivity;
    let schedule = match params.chosen(&TIME_STEP) {
        None if pace_factor.is_some() && params.is_on(&GROWING_STEPS) => {
            growing_schedule(&laplacian, area_per_second, usual_step, longest_step)
        }
        chosen => Schedule::even(chosen.unwrap_or(usual_step)),
    };
    anyhow::ensure!(
        schedule.first <= longest_step,
        "heat would cross the model many times over in one step; shorten time_step, or check unit"
    );

    let shares = Evolving::shares_of(&laplacian.mass);
    let ts = &[area_per_second * schedule.first];
    let problem = Problem { ts, max_level: schedule.max_level, has_remainders: true, tolerance };
    let diffusion = Diffusion::new(laplacian, problem, task)?;
    let [cold, hot] = start.range;
    let is_growing = schedule.max_level > 0;
    let figures = [square_metres, diffusivity, schedule.first].map(format_number);
    let mut notes = vec![format!(
        "The area is {} m², the diffusivity {} m²/s and a step {} s{}.",
        figures[0],
        figures[1],
        figures[2],
        if is_growing { " at first. Later steps, and the pace, grow with the time" } else { "" }
    )];
    notes.extend(domain.note_on_added_vertices());
    notes.extend(diffusion.notes());
    let mut outline = Outline {
        work: diffusion.work(),
        variant: if diffusion.work().is_some() { "" } else { "direct" }.to_owned(),
        step_time: schedule.first,
        pace_factor,
        max_paced_step: is_growing.then_some(usual_step),
        fields: vec![FieldInfo {
            name: "u",
            label: "Temperature",
            unit: "",
            kind: FieldKind::Radiant,
            range: [cold as f32, (hot as f32).max((cold as f32).next_up())],
        }],
        notes,
        ..Evolving::outline_on(&domain, "Temperature")
    };
    outline.tables.extend(start.report.clone());
    outline.warnings.extend_from_slice(&start.warnings);
    if domain.is_cloud() && [Value::Choice("rim"), Value::Choice("both")].contains(&params.get(&HOLD)) {
        outline.warnings.push("a cloud has no rim to hold; paint one, or list held regions in a scene file".to_owned());
    }
    let paints = [(hot, false), (cold, false), (hot, true), (cold, true)];
    Ok(Evolving {
        law: Arc::new(Conduction { diffusion, start, area, diffusivity }),
        paints: paints.map(|(value, holds)| Paint { values: split(value), holds }).into(),
        domain,
        outline,
        shares,
        measure: area,
        steps_per_sample: 1,
        schedule,
    })
}
