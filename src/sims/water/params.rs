//! Water's parameters.

use super::layout::Body;
use crate::geometry::Shape;
use crate::model::shared_params::{AS_STORED, LengthUnit};
use crate::model::{LiquidKind, Param, ParamSpec, choice};

/// The default gravity, in m/s².
pub const EARTH_GRAVITY: f64 = 9.81;
/// The range of a side of the tank or of its water, in metres.
const MIN_SIDE: f64 = 0.01;
const MAX_SIDE: f64 = 500.0;

pub const GRAVITY: Param<f32> = Param::real("gravity", "Gravity", [0.0, EARTH_GRAVITY, 25.0])
    .unit("m/s²")
    .help("Downward acceleration. Above Earth's, the speed of sound rises with it and steps get shorter.")
    .live();
pub const VISCOSITY: Param<f32> = Param::real("viscosity", "Artificial viscosity", [0.005, 0.02, 0.3])
    .help("Monaghan's artificial viscosity, alpha. The validated value is 0.02; from 0.1 the water looks like jelly.")
    .live()
    .folded();
pub const KINEMATIC_VISCOSITY: Param<f32> = Param::real("kinematic_viscosity", "Viscosity", [0.0, 0.0, 1.0])
    .logarithmic()
    .unit("m²/s")
    .help("The fluid's own kinematic viscosity: 1e-6 for water, 0.001 for glycerol, 0.01 for honey. More shortens the steps.")
    .live();
pub const FLUID_DENSITY: Param<f32> = Param::real("fluid_density", "Fluid density", [1.0, 1000.0, 20_000.0])
    .unit("kg/m³")
    .help("It scales pressures and forces, and decides what floats.")
    .folded();

choice! {
    /// Whether the fluid slides along the tank's walls and the obstacles, or sticks to them.
    pub enum WallFriction { Slip = "slip", NoSlip = "no-slip" }
}

pub const WALLS: Param<WallFriction> = Param::choice("walls", "Walls")
    .help("With no-slip, the fluid sticks to the tank and to obstacles. That suits a viscous fluid.")
    .live()
    .folded();

pub const LOOKS_LIKE: Param<LiquidKind> = Param::choice("looks_like", "Looks like")
    .help("The colour that the fluid is drawn in. It changes no result.")
    .folded();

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

pub const WATER_HEIGHT: Param<f64> = Param::real("water_height", "Water height", [MIN_SIDE, 1.0, MAX_SIDE])
    .unit("m")
    .help("Height of the block of water at the start.")
    .folded();
pub const WATER_LENGTH: Param<f64> = Param::real("water_length", "Water length", [MIN_SIDE, 0.5, MAX_SIDE])
    .unit("m")
    .help("How far the block of water reaches from the back wall at the start.")
    .folded();
pub const TANK_LENGTH: Param<f64> = Param::real("tank_length", "Tank length", [MIN_SIDE, 4.0, MAX_SIDE])
    .unit("m")
    .help("Along x. The tank grows to hold the water.")
    .folded();
pub const TANK_HEIGHT: Param<f64> = Param::real("tank_height", "Tank height", [MIN_SIDE, 1.5, MAX_SIDE])
    .unit("m")
    .help("Along y, to the lid. The tank grows to hold the water.")
    .folded();
pub const TANK_WIDTH: Param<f64> =
    Param::real("tank_width", "Tank width", [MIN_SIDE, 0.5, MAX_SIDE]).unit("m").help("Along z.").folded();
pub const SPACING: Param<Option<f64>> = Param::real_or_auto("spacing", "Spacing", [1e-4, 10.0])
    .unit("m")
    .help("The distance between particles. With auto, it follows from their number.")
    .sets_size()
    .folded();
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
choice! {
    /// The unit of the input file's coordinates, if it is not to be fitted to the tank.
    pub enum ObstacleUnit {
        Fit = "fit",
        Metre = "m",
        Centimetre = "cm",
        Millimetre = "mm",
        Micrometre = "um",
        Kilometre = "km",
        Inch = "in",
        Foot = "ft",
    }
}

impl ObstacleUnit {
    pub fn length_unit(self) -> Option<LengthUnit> {
        match self {
            Self::Fit => None,
            Self::Metre => Some(LengthUnit::Metre),
            Self::Centimetre => Some(LengthUnit::Centimetre),
            Self::Millimetre => Some(LengthUnit::Millimetre),
            Self::Micrometre => Some(LengthUnit::Micrometre),
            Self::Kilometre => Some(LengthUnit::Kilometre),
            Self::Inch => Some(LengthUnit::Inch),
            Self::Foot => Some(LengthUnit::Foot),
        }
    }
}

pub const OBSTACLE_UNIT: Param<ObstacleUnit> = Param::choice("obstacle_unit", "Obstacle unit")
    .help("With a unit, the input file keeps its true size. With fit, it is scaled to suit the tank.");
pub const OBSTACLE_OWN_PLACE: Param<bool> = Param::switch("obstacle_own_place", "Keep the file's place", false)
    .help("Leaves an input file with a unit at its own coordinates, as suits a flume or a sea bed.");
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

pub const OBSTACLE_BODY: Param<Body> = Param::choice("obstacle_body", "Obstacle is")
    .help("A shell is only its surface, as a cup or a pipe is. With auto, a surface is one if it has an opening with a rim. \
         A container has the water inside, and terrain is solid all the way down.")
    .folded();

/// The keys of the parameters that suit one mesh file, and that opening another resets.
pub const INPUT_KEYS: [&str; 6] = [
    OBSTACLE_UNIT.key(),
    OBSTACLE_OWN_PLACE.key(),
    OBSTACLE_PITCH.key(),
    OBSTACLE_TURN.key(),
    OBSTACLE_ROLL.key(),
    OBSTACLE_BODY.key(),
];

/// Every parameter, in the panel's order.
pub static ALL: [ParamSpec; 29] = [
    GRAVITY.spec,
    KINEMATIC_VISCOSITY.spec,
    WALLS.spec,
    FLUID_DENSITY.spec,
    VISCOSITY.spec,
    LOOKS_LIKE.spec,
    TILT.spec,
    SHAKE.spec,
    FREQUENCY.spec,
    OBSTACLE.spec,
    OBSTACLE_UNIT.spec,
    OBSTACLE_PITCH.spec,
    OBSTACLE_OWN_PLACE.spec,
    OBSTACLE_SCALE.spec,
    OBSTACLE_X.spec,
    OBSTACLE_TURN.spec,
    OBSTACLE_Y.spec,
    OBSTACLE_Z.spec,
    OBSTACLE_ROLL.spec,
    OBSTACLE_BODY.spec,
    WATER_HEIGHT.spec,
    WATER_LENGTH.spec,
    TANK_LENGTH.spec,
    TANK_HEIGHT.spec,
    TANK_WIDTH.spec,
    SPACING.spec,
    WAVE.spec,
    JITTER.spec,
    AS_STORED.spec,
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Choice;

    #[test]
    fn an_obstacle_takes_every_unit_of_length_under_its_usual_name() {
        let units = Vec::from_iter(ObstacleUnit::VARIANTS.iter().filter_map(|unit| unit.length_unit()));
        assert_eq!((&units[..], &ObstacleUnit::NAMES[1..]), (LengthUnit::VARIANTS, LengthUnit::NAMES));
    }
}
