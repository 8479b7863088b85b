//! The parameters that every field scene has: what to load, and where the source is.

use crate::formats::points::{AXES, CHANNELS};
use crate::geometry::{Shape, USUAL_NEIGHBOURS};
use crate::model::{AS_STORED, Applies, Gesture, ParamKind, ParamSpec, Place, Tool, Value, joined};

/// A parameter that is folded away and rebuilds the set-up.
pub const fn param(
    key: &'static str,
    label: &'static str,
    kind: ParamKind,
    default: Value,
    help: &'static str,
) -> ParamSpec {
    ParamSpec::rebuilding(key, label, kind, default, help).folded()
}

pub const SHAPE: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "shape",
        "Built-in shape",
        ParamKind::Choice(&Shape::NAMES),
        Value::Choice(Shape::NAMES[0]),
        "The surface to use when no file is given.",
    )
};

pub const POINTS: ParamSpec = param(
    "points",
    "As a point cloud",
    ParamKind::Switch,
    Value::Switch(false),
    "Ignores a file's faces, or takes random points of the built-in shape.",
);

/// With fewer, a point finds no ring of triangles.
pub const MIN_NEIGHBOURS: u64 = 4;

pub const NEIGHBOURS: ParamSpec = param(
    "k",
    "A cloud's neighbours",
    ParamKind::Count { min: MIN_NEIGHBOURS, max: 128 },
    Value::Count(USUAL_NEIGHBOURS as u64),
    "The nearest points among which each point of a cloud finds its triangles. A mesh has its own.",
);

pub const UP: ParamSpec = param(
    "up",
    "Up axis",
    ParamKind::Choice(&["y", "z", "x", "-y", "-z", "-x"]),
    Value::Choice("y"),
    "The file's axis that is drawn upwards. Exports keep the file's own axes.",
);

pub const WELD: ParamSpec = param(
    "weld",
    "Weld equal positions",
    ParamKind::Switch,
    Value::Switch(true),
    "Joins vertices at exactly the same position. That mends seams, but also glues parts that only touch.",
);

pub const CRACK_TOLERANCE: ParamSpec = param(
    "crack_tolerance",
    "Crack tolerance",
    ParamKind::Automatic { min: 0.0, max: 0.01 },
    Value::Auto,
    "Welding also closes cracks up to this share of the model's diagonal. With auto it is 1e-6, and 0 closes none.",
);

pub const LARGEST_PART: ParamSpec = param(
    "largest_part",
    "Only the largest part",
    ParamKind::Switch,
    Value::Switch(false),
    "Leaves out all but the connected part with the most area, or in a cloud the most points.",
);

pub const REFINE: ParamSpec = param(
    "refine",
    "Refine a coarse mesh",
    ParamKind::Switch,
    Value::Switch(true),
    "Adds vertices to a file's mesh until the answer no longer depends on it. The shape stays as it is.",
);

pub const SUBDIVIDE: ParamSpec = param(
    "subdivide",
    "Subdivisions",
    ParamKind::Count { min: 0, max: 8 },
    Value::Count(0),
    "Cuts each triangle into four, so many times. The shape stays as it is.",
);

const AXIS_HELP: &str = "The column of a table of points that has this coordinate.";
const CHANNEL_HELP: &str = "The column of a table of points that has this part of the colour.";

/// These say how a file is read, and go with it from one scene to the next.
const LOADING: [ParamSpec; 12] = [
    UP,
    WELD,
    CRACK_TOLERANCE,
    LARGEST_PART,
    SUBDIVIDE,
    AS_STORED,
    ParamSpec::column(AXES[0], AXIS_HELP),
    ParamSpec::column(AXES[1], AXIS_HELP),
    ParamSpec::column(AXES[2], AXIS_HELP),
    ParamSpec::column(CHANNELS[0], CHANNEL_HELP),
    ParamSpec::column(CHANNELS[1], CHANNEL_HELP),
    ParamSpec::column(CHANNELS[2], CHANNEL_HELP),
];

/// The keys of those, and of the two that scenes place differently.
pub const LOADING_KEYS: [&str; LOADING.len() + 2] = {
    let mut keys = [POINTS.key; LOADING.len() + 2];
    keys[LOADING.len()] = REFINE.key;
    let mut index = 0;
    while index < LOADING.len() {
        keys[index] = LOADING[index].key;
        index += 1;
    }
    keys
};

/// A scene's `own` parameters, and then those of loading.
pub const fn with_loading<const COUNT: usize>(own: &[ParamSpec]) -> [ParamSpec; COUNT] {
    joined(own, &LOADING)
}

/// A scene of format 1 runs on the vertices that it was stored with.
pub const FORMAT_1: [(&str, &str); 3] = [(AS_STORED.key, "true"), (CRACK_TOLERANCE.key, "0"), (REFINE.key, "false")];

pub const SOURCE: ParamSpec = ParamSpec {
    applies: Applies::Reset,
    ..param(
        "source",
        "Source vertex",
        ParamKind::Element,
        Value::Auto,
        "The vertex to start from, counted from 0 in file order. With auto, Tandem chooses on the largest part.",
    )
};

pub const SPOT_RADIUS: ParamSpec = ParamSpec {
    applies: Applies::Reset,
    ..param(
        "spot_radius",
        "Spot radius",
        ParamKind::Real { min: 0.0, max: 0.5 },
        Value::Real(0.14),
        "How far a starting spot reaches, as a share of the square root of the area.",
    )
};

pub const SOURCE_TOOL: Tool = Tool {
    label: "Source",
    help: "Click a vertex to start over from it.",
    gesture: Gesture::Sets(SOURCE.key),
    is_default: false,
    paints: false,
};
