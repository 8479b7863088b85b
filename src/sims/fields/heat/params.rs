//! The parameters of the heat simulation.

use crate::formats::vertex_values;
use crate::model::{ParamKind, ParamSpec, Params, Place, Value};
use crate::sims::fields::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, SPOT_RADIUS, param, with_loading};

const UNITS: [&str; 7] = ["m", "cm", "mm", "um", "km", "in", "ft"];
const METRES: [f64; UNITS.len()] = [1.0, 1e-2, 1e-3, 1e-6, 1e3, 0.0254, 0.3048];

const UNIT: ParamSpec =
    param("unit", "Length unit", ParamKind::Choice(&UNITS), Value::Choice("m"), "What a length of 1 in the file is.");
pub const DIFFUSIVITY: ParamSpec = ParamSpec {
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
pub const TIME_STEP: ParamSpec = ParamSpec {
    unit: "s",
    ..param(
        "time_step",
        "Time step",
        ParamKind::Automatic { min: 1e-15, max: 1e15 },
        Value::Auto,
        "Any length is stable; a longer step is less accurate. With auto, the steps follow the problem.",
    )
};
pub const GROWING_STEPS: ParamSpec = param(
    "growing_steps",
    "Let the steps grow",
    ParamKind::Switch,
    Value::Switch(true),
    "With a diffusivity and no time step, steps lengthen as the heat slows. Otherwise each is 1e-5 of area over diffusivity.",
);
pub const INITIAL: ParamSpec = ParamSpec {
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
pub const HOLD: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "hold",
        "Hold",
        ParamKind::Choice(&["nothing", "spots", "rim", "both"]),
        Value::Choice("nothing"),
        "Keeps the middles of the spots, or the mesh's open edges, at their starting temperature.",
    )
};

pub static PARAMS: [ParamSpec; 26] = with_loading(&[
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

/// The length in metres of 1 in the file.
pub fn metres_per_unit(params: &Params) -> f64 {
    METRES[params.index(&UNIT)]
}
