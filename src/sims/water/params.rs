//! Water's parameters.

use super::layout::Body;
use crate::geometry::Shape;
use crate::model::shared_params::AS_STORED;
use crate::model::{Param, ParamSpec, choice};

/// The default gravity, in m/s².
pub const EARTH_GRAVITY: f64 = 9.81;

pub const GRAVITY: Param<f32> = Param::real("gravity", "Gravity", [0.0, EARTH_GRAVITY, 25.0])
    .unit("m/s²")
    .help("Downward acceleration. Above Earth's, the speed of sound rises with it and steps get shorter.")
    .live();
pub const VISCOSITY: Param<f32> = Param::real("viscosity", "Viscosity", [0.005, 0.02, 0.3])
    .help("Monaghan's artificial viscosity, alpha. The validated value is 0.02; from 0.1 the water looks like jelly.")
    .live();

pub const TILT: Param<f64> = Param::real("tilt", "Tilt", [0.0, 0.0, 15.0])
    .unit("°")
    .help("How far the tank rocks about its centre.")
    .live()
    .folded();
pub const SHAKE: Param<f32> = Param::real("shake", "Shake", [0.0, 0.0, 0.1])
    .unit("m")
    .help("How far the tank slides to and fro along its length.")
    .live()
    .folded();
pub const FREQUENCY: Param<f32> = Param::real("frequency", "Shaking frequency", [0.1, 0.7, 2.0])
    .unit("Hz")
    .help("Of the tilting and the shaking.")
    .live()
    .folded();
pub const WAVE: Param<f32> = Param::real("wave", "Starting wave", [0.0, 0.0, 0.3])
    .help(
        "Starts the flat water with the velocity of the tank's lowest standing wave, of this amplitude over the depth.",
    )
    .folded();

pub const WATER_HEIGHT: Param<f64> = Param::real("water_height", "Water height", [0.1, 1.0, 4.0])
    .unit("m")
    .help("Height of the block of water at the start.")
    .folded();
pub const WATER_LENGTH: Param<f64> = Param::real("water_length", "Water length", [0.1, 0.5, 10.0])
    .unit("m")
    .help("How far the block of water reaches from the back wall at the start.")
    .folded();
pub const TANK_LENGTH: Param<f64> = Param::real("tank_length", "Tank length", [0.1, 4.0, 10.0])
    .unit("m")
    .help("Along x. The tank grows to hold the water.")
    .folded();
pub const TANK_HEIGHT: Param<f64> = Param::real("tank_height", "Tank height", [0.1, 1.5, 10.0])
    .unit("m")
    .help("Along y, to the lid. The tank grows to hold the water.")
    .folded();
pub const TANK_WIDTH: Param<f64> =
    Param::real("tank_width", "Tank width", [0.1, 0.5, 10.0]).unit("m").help("Along z.").folded();
pub const JITTER: Param<f32> = Param::real("jitter", "Jitter", [0.0, 0.01, 0.1])
    .unit("spacings")
    .help("Random offset of each particle from the starting lattice, drawn from the seed. It lets the flow become 3D.")
    .folded();

choice! {
    /// The built-in shape that stands in the tank.
    pub enum ObstacleShape {
        None = "none",
        Knot = "knot",
        Pollen = "pollen",
        Shell = "shell",
        Torus = "torus",
        Sphere = "sphere",
        Box = "box",
    }
}

impl ObstacleShape {
    pub fn shape(self) -> Option<Shape> {
        match self {
            Self::None => None,
            Self::Knot => Some(Shape::Knot),
            Self::Pollen => Some(Shape::Pollen),
            Self::Shell => Some(Shape::Shell),
            Self::Torus => Some(Shape::Torus),
            Self::Sphere => Some(Shape::Sphere),
            Self::Box => Some(Shape::Box),
        }
    }
}

pub const OBSTACLE: Param<ObstacleShape> =
    Param::choice("obstacle", "Obstacle").help("A built-in shape to stand in the tank. An input file takes its place.");
pub const OBSTACLE_SCALE: Param<f64> = Param::real("obstacle_scale", "Obstacle size", [0.1, 1.0, 2.0])
    .unit("×")
    .help("Times the size at which it fits the tank.")
    .folded();
pub const OBSTACLE_X: Param<f64> = Param::real("obstacle_x", "Obstacle along", [0.0, 0.6, 1.0])
    .help("Where its centre is, as a share of the tank's length.")
    .folded();
pub const OBSTACLE_Y: Param<f64> = Param::real("obstacle_y", "Obstacle lift", [-0.3, 0.0, 1.0])
    .help("Where its base is, as a share of the tank's height.")
    .folded();
pub const OBSTACLE_Z: Param<f64> = Param::real("obstacle_z", "Obstacle across", [0.0, 0.5, 1.0])
    .help("Where its centre is, as a share of the tank's width.")
    .folded();
pub const OBSTACLE_TURN: Param<f64> =
    Param::real("obstacle_turn", "Obstacle turn", [-180.0, 0.0, 180.0]).unit("°").help("About the vertical.").folded();
pub const OBSTACLE_PITCH: Param<f64> = Param::real("obstacle_pitch", "Obstacle pitch", [-180.0, 0.0, 180.0])
    .unit("°")
    .help("About x, before it turns. A model with z up needs -90.")
    .folded();
pub const OBSTACLE_ROLL: Param<f64> = Param::real("obstacle_roll", "Obstacle roll", [-180.0, 0.0, 180.0])
    .unit("°")
    .help("About z, before all else.")
    .folded();

pub const OBSTACLE_BODY: Param<Body> = Param::choice("obstacle_body", "Obstacle is a")
    .help("A shell is only its surface, as a cup or a pipe is. With auto, a surface is one if it has an opening with a rim.")
    .folded();

/// Every parameter, in the panel's order.
pub static ALL: [ParamSpec; 22] = [
    GRAVITY.spec,
    VISCOSITY.spec,
    TILT.spec,
    SHAKE.spec,
    FREQUENCY.spec,
    OBSTACLE.spec,
    OBSTACLE_SCALE.spec,
    OBSTACLE_X.spec,
    OBSTACLE_TURN.spec,
    OBSTACLE_Y.spec,
    OBSTACLE_Z.spec,
    OBSTACLE_PITCH.spec,
    OBSTACLE_ROLL.spec,
    OBSTACLE_BODY.spec,
    WATER_HEIGHT.spec,
    WATER_LENGTH.spec,
    TANK_LENGTH.spec,
    TANK_HEIGHT.spec,
    TANK_WIDTH.spec,
    WAVE.spec,
    JITTER.spec,
    AS_STORED.spec,
];
