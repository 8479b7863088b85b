//! The parameters of the Turing simulation, and its presets.

use crate::model::{ParamKind, ParamSpec, Params, Place, Value};
use crate::sims::fields::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, param, with_loading};

pub const PATTERNS: [&str; 5] = ["coral", "spots", "maze", "holes", "waves"];
/// The feed rate and the kill rate of each pattern.
const PRESET_RATES: [[f64; 2]; PATTERNS.len()] =
    [[0.0545, 0.062], [0.03, 0.062], [0.029, 0.057], [0.039, 0.058], [0.018, 0.051]];

const PATTERN: ParamSpec =
    ParamSpec::choice("pattern", "Pattern", &PATTERNS, "A preset of the feed and the kill.").live();
const FEED: ParamSpec = param(
    "feed",
    "Feed",
    ParamKind::Automatic { min: 0.0, max: 0.1 },
    Value::Auto,
    "How fast u is supplied. With auto, the pattern's.",
)
.live();
const KILL: ParamSpec = param(
    "kill",
    "Kill",
    ParamKind::Automatic { min: 0.03, max: 0.08 },
    Value::Auto,
    "How fast v is removed. With auto, the pattern's.",
)
.live();
pub const WAVELENGTH: ParamSpec = ParamSpec {
    place: Place::Main,
    ..param(
        "wavelength",
        "Pattern size",
        ParamKind::Real { min: 0.02, max: 0.3 },
        Value::Real(0.06),
        "The wavelength, as a share of the square root of the area. The mesh is refined to suit it.",
    )
};

pub const EVEN_REFINEMENT: ParamSpec = param(
    "even_refinement",
    "Refine evenly",
    ParamKind::Switch,
    Value::Switch(false),
    "Halves all long edges at once, as on a built-in shape. That keeps a regular mesh regular, but multiplies slivers.",
);

pub static PARAMS: [ParamSpec; 22] =
    with_loading(&[SHAPE, PATTERN, WAVELENGTH, FEED, KILL, SOURCE, POINTS, NEIGHBOURS, REFINE, EVEN_REFINEMENT]);

/// The pattern's own value of the feed or the kill.
pub fn preset_rate(key: &str, params: &Params) -> Option<f64> {
    let index = [FEED.key, KILL.key].iter().position(|known| *known == key)?;
    Some(PRESET_RATES[params.index(&PATTERN)][index])
}

/// The feed rate and the kill rate: the pattern's, unless they are set.
pub fn rates(params: &Params) -> [f32; 2] {
    let [feed, kill] = PRESET_RATES[params.index(&PATTERN)];
    [params.chosen(&FEED).unwrap_or(feed) as f32, params.chosen(&KILL).unwrap_or(kill) as f32]
}
