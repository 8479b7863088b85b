//! The vibration modes of a surface: the lowest eigenpairs of its Laplacian, animated one at a time or all together.

mod mode_set;
mod params;
mod results;
mod setup;
mod steppers;
pub(super) mod validate;

use self::params::{COUNT, PARAMS};
use super::declaration::{COMMON_INFO, simulation};
use crate::model::{Gesture, Scene, SimulationInfo, Tool};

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
    ..COMMON_INFO
};

// Mostly the Lanczos basis.
simulation!(Modes, INFO, |scene: &Scene| 2000.0 + 45.0 * scene.params.get(COUNT) as f64, mode_set::ModeSet::new);
