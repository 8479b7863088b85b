//! Water's parameters.

use crate::model::{ParamKind, ParamSpec, Place, Value};

pub const EARTH_GRAVITY: f64 = 9.81;

pub const GRAVITY: ParamSpec = ParamSpec {
    key: "gravity",
    label: "Gravity",
    unit: "m/s²",
    help: "Downward acceleration. Above Earth's, the speed of sound rises with it and steps get shorter.",
    kind: ParamKind::Real { min: 0.0, max: 25.0 },
    default: Value::Real(EARTH_GRAVITY),
    live: true,
    place: Place::Main,
};

pub const VISCOSITY: ParamSpec = ParamSpec {
    key: "viscosity",
    label: "Viscosity",
    unit: "",
    help: "Monaghan's artificial viscosity, alpha. The validated value is 0.02; from 0.1 the water looks like jelly.",
    kind: ParamKind::Real { min: 0.005, max: 0.3 },
    default: Value::Real(0.02),
    live: true,
    place: Place::Main,
};

pub const WATER_HEIGHT: ParamSpec = ParamSpec {
    place: Place::Main,
    ..length("water_height", "Water height", "Height of the block of water at the start.", 1.0)
};
pub const WATER_LENGTH: ParamSpec =
    length("water_length", "Water length", "How far the block of water reaches from the back wall at the start.", 0.5);
pub const TANK_LENGTH: ParamSpec =
    length("tank_length", "Tank length", "Along x. The tank grows to hold the water.", 4.0);
pub const TANK_HEIGHT: ParamSpec =
    length("tank_height", "Tank height", "Along y, to the lid. The tank grows to hold the water.", 1.5);
pub const TANK_WIDTH: ParamSpec = length("tank_width", "Tank width", "Along z. The water fills the whole width.", 0.5);

pub const JITTER: ParamSpec = ParamSpec {
    key: "jitter",
    label: "Jitter",
    unit: "spacings",
    help: "Random offset of each particle from the starting lattice, drawn from the seed. It lets the flow become 3D.",
    kind: ParamKind::Real { min: 0.0, max: 0.1 },
    default: Value::Real(0.01),
    live: false,
    place: Place::Folded,
};

pub static ALL: [ParamSpec; 8] =
    [GRAVITY, VISCOSITY, WATER_HEIGHT, WATER_LENGTH, TANK_LENGTH, TANK_HEIGHT, TANK_WIDTH, JITTER];

const fn length(key: &'static str, label: &'static str, help: &'static str, default: f64) -> ParamSpec {
    let kind = ParamKind::Real { min: 0.1, max: 10.0 };
    ParamSpec { key, label, unit: "m", help, kind, default: Value::Real(default), live: false, place: Place::Folded }
}
