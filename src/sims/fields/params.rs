//! The parameters that every field scene has: what to load, and where the source is.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::Quat;

use crate::formats::points::{AXES, CHANNELS};
use crate::geometry::{DEFAULT_NEIGHBOURS, Shape};
use crate::model::shared_params::AS_STORED;
use crate::model::{Choice, Gesture, Param, ParamSpec, Tool, choice, concat_specs};

impl Choice for Shape {
    const VARIANTS: &'static [Self] =
        &[Self::Knot, Self::Pollen, Self::Shell, Self::Torus, Self::Sphere, Self::Box, Self::HeatSink];
    const NAMES: &'static [&'static str] = &Shape::NAMES;
}

choice! {
    pub enum UpAxis { Y = "y", Z = "z", X = "x", NegativeY = "-y", NegativeZ = "-z", NegativeX = "-x" }
}

impl UpAxis {
    /// The rotation that turns this axis to +y.
    pub fn rotation(self) -> Quat {
        match self {
            Self::Y => Quat::IDENTITY,
            Self::Z => Quat::from_rotation_x(-FRAC_PI_2),
            Self::X => Quat::from_rotation_z(FRAC_PI_2),
            Self::NegativeY => Quat::from_rotation_x(PI),
            Self::NegativeZ => Quat::from_rotation_x(FRAC_PI_2),
            Self::NegativeX => Quat::from_rotation_z(-FRAC_PI_2),
        }
    }
}

pub const SHAPE: Param<Shape> =
    Param::choice("shape", "Built-in shape").help("The surface to use when no file is given.");

pub const POINTS: Param<bool> = Param::switch("points", "As a point cloud", false)
    .help("Ignores a file's faces, or takes random points of the built-in shape.")
    .folded();

/// With fewer neighbours, a point finds no ring of triangles.
pub const MIN_NEIGHBOURS: usize = 4;

pub const NEIGHBOURS: Param<usize> =
    Param::count("k", "A cloud's neighbours", [MIN_NEIGHBOURS as u64, DEFAULT_NEIGHBOURS as u64, 128])
        .help("The nearest points among which each point of a cloud finds its triangles. A mesh has its own.")
        .folded();

pub const UP: Param<UpAxis> = Param::choice("up", "Up axis")
    .help("The file's axis that is drawn upwards. Exports keep the file's own axes.")
    .folded();

pub const WELD: Param<bool> = Param::switch("weld", "Weld equal positions", true)
    .help("Joins vertices that coincide. That closes seams and fine cracks, but also glues parts that only touch.")
    .folded();

pub const CRACK_TOLERANCE: Param<Option<f64>> = Param::real_or_auto("crack_tolerance", "Crack tolerance", [0.0, 0.01])
    .help(
        "Welding also closes cracks up to this share of the model's diagonal. With auto it is 1e-6, and 0 closes none.",
    )
    .folded();

pub const LARGEST_PART: Param<bool> = Param::switch("largest_part", "Only the largest part", false)
    .help("Leaves out all but the connected part with the most area, or in a cloud the most points.")
    .folded();

pub const REFINE: Param<bool> = Param::switch("refine", "Refine a coarse mesh", true)
    .help("Adds vertices to a file's mesh until the answer no longer depends on it. The shape stays as it is.")
    .folded();

pub const SUBDIVIDE: Param<usize> = Param::count("subdivide", "Subdivisions", [0, 0, 8])
    .help("Cuts each triangle into four, so many times. The shape stays as it is.")
    .folded();

pub const FINER: Param<bool> = Param::switch("finer", "Twice as fine", false)
    .help("Halves every edge or cell that the run would otherwise have, to check that the answer stays.")
    .folded();

const AXIS_HELP: &str = "The column of a table of points that has this coordinate.";
const CHANNEL_HELP: &str = "The column of a table of points that has this part of the colour.";

/// The parameters that say how a file is read. They go with the file from one scene to the next.
const LOADING: [ParamSpec; 12] = [
    UP.spec,
    WELD.spec,
    CRACK_TOLERANCE.spec,
    LARGEST_PART.spec,
    SUBDIVIDE.spec,
    AS_STORED.spec,
    Param::column(AXES[0]).help(AXIS_HELP).spec,
    Param::column(AXES[1]).help(AXIS_HELP).spec,
    Param::column(AXES[2]).help(AXIS_HELP).spec,
    Param::column(CHANNELS[0]).help(CHANNEL_HELP).spec,
    Param::column(CHANNELS[1]).help(CHANNEL_HELP).spec,
    Param::column(CHANNELS[2]).help(CHANNEL_HELP).spec,
];

/// The keys of [`LOADING`], and then those of [`REFINE`] and [`POINTS`], which each simulation lists for itself.
pub const LOADING_KEYS: [&str; LOADING.len() + 2] = {
    let mut keys = [POINTS.key(); LOADING.len() + 2];
    keys[LOADING.len()] = REFINE.key();
    let mut index = 0;
    while index < LOADING.len() {
        keys[index] = LOADING[index].key;
        index += 1;
    }
    keys
};

/// A scene's `own` parameters, and then those of loading.
pub const fn with_loading<const COUNT: usize>(own: &[ParamSpec]) -> [ParamSpec; COUNT] {
    concat_specs(own, &LOADING)
}

/// The settings with which a scene of format 1 runs on the vertices that it was stored with.
pub const FORMAT_1: [(&str, &str); 3] =
    [(AS_STORED.key(), "true"), (CRACK_TOLERANCE.key(), "0"), (REFINE.key(), "false")];

pub const SOURCE: Param<Option<usize>> = Param::element("source", "Source vertex")
    .help("The vertex to start from, counted from 0 in file order. With auto, Tandem chooses on the largest part.")
    .restarts()
    .folded();

pub const SPOT_RADIUS: Param<f64> = Param::real("spot_radius", "Spot radius", [0.0, 0.14, 0.5])
    .help("How far a starting spot reaches, as a share of the square root of the area.")
    .restarts()
    .folded();

pub const SOURCE_TOOL: Tool = Tool {
    label: "Source",
    help: "Click a vertex to start over from it.",
    gesture: Gesture::Sets(SOURCE.key()),
    is_default: false,
    paints: false,
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_choice_of_shape_is_the_shape_of_that_name() {
        assert_eq!(Shape::NAMES.map(|name| Shape::named(name).unwrap()), Shape::VARIANTS);
    }
}
