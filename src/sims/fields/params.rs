//! The parameters that every field scene has: what to load, and where the source is.

use crate::geometry::{Shape, USUAL_NEIGHBOURS};
use crate::model::{Applies, Gesture, ParamKind, ParamSpec, Place, Tool, Value};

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
pub const FEWEST_NEIGHBOURS: u64 = 4;

pub const NEIGHBOURS: ParamSpec = param(
    "k",
    "A cloud's neighbours",
    ParamKind::Count { min: FEWEST_NEIGHBOURS, max: 128 },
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

/// These go with a file from one scene to the next.
pub const LOADING: [&str; 7] =
    [REFINE.key, POINTS.key, UP.key, WELD.key, CRACK_TOLERANCE.key, LARGEST_PART.key, SUBDIVIDE.key];

/// A scene of format 1 runs on the vertices that it was stored with.
pub const AS_STORED: [(&str, &str); 2] = [(CRACK_TOLERANCE.key, "0"), (REFINE.key, "false")];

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
