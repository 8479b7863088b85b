//! The vibration modes of a surface: the lowest eigenpairs of its Laplacian, animated one at a time or all together.

mod setup;
mod steppers;
mod validate;

use super::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, param, with_loading};
use super::simulation;
use crate::model::{Applies, Case, Gesture, ParamKind, ParamSpec, Place, Scene, SimulationInfo, Tool, Value};

/// `modes/sum.wgsl` has the same limit, for its workgroup memory.
const MAX_MODES: u64 = 512;

const COUNT: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "count",
        "Modes",
        ParamKind::Count { min: 1, max: MAX_MODES },
        Value::Count(64),
        "How many of the lowest to find, with a zero for each part.",
    )
};
const MODE: ParamSpec = ParamSpec {
    applies: Applies::Reset,
    place: Place::Main,
    ..param(
        "mode",
        "Shown mode",
        ParamKind::Count { min: 0, max: MAX_MODES - 1 },
        Value::Count(44),
        "Counted from 0, and at most the last one found. A click in the spectrum chooses it too.",
    )
};
const STRUCK: ParamSpec = ParamSpec {
    help: "A vertex, counted from 0 in file order, to strike at the start. With auto, one mode swings alone.",
    ..SOURCE
};

static PARAMS: [ParamSpec; 19] = with_loading(&[SHAPE, COUNT, MODE, STRUCK, POINTS, NEIGHBOURS, REFINE]);

static INFO: SimulationInfo = SimulationInfo {
    name: "modes",
    params: &PARAMS,
    tools: &[Tool {
        label: "Strike",
        help: "Click the surface to set all modes swinging from there.",
        gesture: Gesture::Click,
        is_default: false,
        paints: false,
    }],
    default_end: 2.0,
    cases: &[Case::new("modes", validate::modes)],
    ..super::INFO
};

// Mostly the Lanczos basis.
simulation!(Modes, INFO, |scene: &Scene| 2000.0 + 45.0 * scene.params.number(&COUNT), setup::ModeSet::new);
