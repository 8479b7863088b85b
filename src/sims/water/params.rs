//! Water's parameters.

use crate::model::{AS_STORED, Applies, ParamKind, ParamSpec, Place, Value};

pub const EARTH_GRAVITY: f64 = 9.81;

pub const GRAVITY: ParamSpec = ParamSpec {
    help: "Downward acceleration. Above Earth's, the speed of sound rises with it and steps get shorter.",
    applies: Applies::Live,
    place: Place::Main,
    ..ParamSpec::real("gravity", "Gravity", "m/s²", [0.0, EARTH_GRAVITY, 25.0])
};
pub const VISCOSITY: ParamSpec = ParamSpec {
    help: "Monaghan's artificial viscosity, alpha. The validated value is 0.02; from 0.1 the water looks like jelly.",
    applies: Applies::Live,
    place: Place::Main,
    ..ParamSpec::real("viscosity", "Viscosity", "", [0.005, 0.02, 0.3])
};

pub const TILT: ParamSpec = ParamSpec {
    help: "How far the tank rocks about its centre.",
    applies: Applies::Live,
    ..ParamSpec::real("tilt", "Tilt", "°", [0.0, 0.0, 15.0])
};
pub const SHAKE: ParamSpec = ParamSpec {
    help: "How far the tank slides to and fro along its length.",
    applies: Applies::Live,
    ..ParamSpec::real("shake", "Shake", "m", [0.0, 0.0, 0.1])
};
pub const FREQUENCY: ParamSpec = ParamSpec {
    help: "Of the tilting and the shaking.",
    applies: Applies::Live,
    ..ParamSpec::real("frequency", "Frequency", "Hz", [0.1, 0.7, 2.0])
};
pub const WAVE: ParamSpec = ParamSpec {
    help: "Starts the flat water with the velocity of the tank's lowest standing wave, of this amplitude over the depth.",
    ..ParamSpec::real("wave", "Starting wave", "", [0.0, 0.0, 0.3])
};

pub const WATER_HEIGHT: ParamSpec = ParamSpec {
    help: "Height of the block of water at the start.",
    ..ParamSpec::real("water_height", "Water height", "m", [0.1, 1.0, 4.0])
};
pub const WATER_LENGTH: ParamSpec = ParamSpec {
    help: "How far the block of water reaches from the back wall at the start.",
    ..ParamSpec::real("water_length", "Water length", "m", [0.1, 0.5, 10.0])
};
pub const TANK_LENGTH: ParamSpec = ParamSpec {
    help: "Along x. The tank grows to hold the water.",
    ..ParamSpec::real("tank_length", "Tank length", "m", [0.1, 4.0, 10.0])
};
pub const TANK_HEIGHT: ParamSpec = ParamSpec {
    help: "Along y, to the lid. The tank grows to hold the water.",
    ..ParamSpec::real("tank_height", "Tank height", "m", [0.1, 1.5, 10.0])
};
pub const TANK_WIDTH: ParamSpec =
    ParamSpec { help: "Along z.", ..ParamSpec::real("tank_width", "Tank width", "m", [0.1, 0.5, 10.0]) };
pub const JITTER: ParamSpec = ParamSpec {
    help: "Random offset of each particle from the starting lattice, drawn from the seed. It lets the flow become 3D.",
    ..ParamSpec::real("jitter", "Jitter", "spacings", [0.0, 0.01, 0.1])
};

pub const OBSTACLE: ParamSpec = ParamSpec {
    key: "obstacle",
    label: "Obstacle",
    unit: "",
    help: "A built-in shape to stand in the tank. An input file takes its place.",
    kind: ParamKind::Choice(&["none", "knot", "pollen", "shell", "torus", "sphere", "box"]),
    default: Value::Choice("none"),
    applies: Applies::Rebuild,
    place: Place::Main,
};
pub const OBSTACLE_SCALE: ParamSpec = ParamSpec {
    help: "Times the size at which it fits the tank.",
    ..ParamSpec::real("obstacle_scale", "Obstacle size", "×", [0.1, 1.0, 2.0])
};
pub const OBSTACLE_X: ParamSpec = ParamSpec {
    help: "Where its centre is, as a share of the tank's length.",
    ..ParamSpec::real("obstacle_x", "Obstacle along", "", [0.0, 0.6, 1.0])
};
pub const OBSTACLE_Y: ParamSpec = ParamSpec {
    help: "Where its base is, as a share of the tank's height.",
    ..ParamSpec::real("obstacle_y", "Obstacle lift", "", [-0.3, 0.0, 1.0])
};
pub const OBSTACLE_Z: ParamSpec = ParamSpec {
    help: "Where its centre is, as a share of the tank's width.",
    ..ParamSpec::real("obstacle_z", "Obstacle across", "", [0.0, 0.5, 1.0])
};
pub const OBSTACLE_TURN: ParamSpec = ParamSpec {
    help: "About the vertical.",
    ..ParamSpec::real("obstacle_turn", "Obstacle turn", "°", [-180.0, 0.0, 180.0])
};
pub const OBSTACLE_PITCH: ParamSpec = ParamSpec {
    help: "About x, before it turns. A model with z up needs -90.",
    ..ParamSpec::real("obstacle_pitch", "Obstacle pitch", "°", [-180.0, 0.0, 180.0])
};
pub const OBSTACLE_ROLL: ParamSpec = ParamSpec {
    help: "About z, before all else.",
    ..ParamSpec::real("obstacle_roll", "Obstacle roll", "°", [-180.0, 0.0, 180.0])
};

pub const OBSTACLE_BODY: ParamSpec = ParamSpec::choice(
    "obstacle_body",
    "Obstacle is a",
    &["auto", "solid", "shell"],
    "A shell is only its surface, as a cup or a pipe is. With auto, a surface is one if it has an opening with a rim.",
)
.folded();

pub static ALL: [ParamSpec; 22] = [
    GRAVITY,
    VISCOSITY,
    TILT,
    SHAKE,
    FREQUENCY,
    OBSTACLE,
    OBSTACLE_SCALE,
    OBSTACLE_X,
    OBSTACLE_TURN,
    OBSTACLE_Y,
    OBSTACLE_Z,
    OBSTACLE_PITCH,
    OBSTACLE_ROLL,
    OBSTACLE_BODY,
    WATER_HEIGHT,
    WATER_LENGTH,
    TANK_LENGTH,
    TANK_HEIGHT,
    TANK_WIDTH,
    WAVE,
    JITTER,
    AS_STORED,
];
