//! Heat's parameters.

use crate::geometry::Shape;
use crate::model::{ParamKind, ParamSpec, Place, Value};

pub const SHAPE: ParamSpec = ParamSpec {
    key: "shape",
    label: "Built-in shape",
    unit: "",
    help: "The surface to use when no file is given.",
    kind: ParamKind::Choice(&Shape::NAMES),
    default: Value::Choice(Shape::NAMES[0]),
    live: false,
    place: Place::Main,
};

pub const SPOT_RADIUS: ParamSpec = ParamSpec {
    key: "spot_radius",
    label: "Hot spot radius",
    unit: "",
    help: "How far a starting hot spot reaches along the surface, as a share of the square root of its area.",
    kind: ParamKind::Real { min: 0.0, max: 0.5 },
    default: Value::Real(0.14),
    live: false,
    place: Place::Main,
};

pub const SOURCE: ParamSpec = ParamSpec {
    key: "source",
    label: "Source vertex",
    unit: "",
    help: "The vertex, counted from 0 in file order, that starts hot. With auto, a few spots on the largest part do.",
    kind: ParamKind::Element,
    default: Value::Auto,
    live: false,
    place: Place::Folded,
};

pub const TIME_STEP: ParamSpec = ParamSpec {
    key: "time_step",
    label: "Time step",
    unit: "s",
    help: "Any length is stable. A longer step is less accurate and takes more iterations.",
    kind: ParamKind::Real { min: 0.001, max: 1.0 },
    default: Value::Real(0.02),
    live: false,
    place: Place::Folded,
};

pub const WELD: ParamSpec = ParamSpec {
    key: "weld",
    label: "Weld equal positions",
    unit: "",
    help: "Joins vertices at exactly the same position. That mends seams, but also glues parts that only touch.",
    kind: ParamKind::Switch,
    default: Value::Switch(true),
    live: false,
    place: Place::Folded,
};

pub static ALL: [ParamSpec; 5] = [SHAPE, SPOT_RADIUS, SOURCE, TIME_STEP, WELD];
