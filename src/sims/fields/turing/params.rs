//! The parameters of the Turing simulation, and its presets.

use crate::model::{Param, ParamSpec, Params, choice};
use crate::sims::fields::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, with_loading};

choice! {
    pub enum Pattern { Coral = "coral", Spots = "spots", Maze = "maze", Holes = "holes", Waves = "waves" }
}

/// The two rates of the Gray-Scott model.
pub struct Rates {
    pub feed: f64,
    pub kill: f64,
}

impl Pattern {
    fn rates(self) -> Rates {
        match self {
            Self::Coral => Rates { feed: 0.0545, kill: 0.062 },
            Self::Spots => Rates { feed: 0.03, kill: 0.062 },
            Self::Maze => Rates { feed: 0.029, kill: 0.057 },
            Self::Holes => Rates { feed: 0.039, kill: 0.058 },
            Self::Waves => Rates { feed: 0.018, kill: 0.051 },
        }
    }
}

const PATTERN: Param<Pattern> = Param::choice("pattern", "Pattern").help("A preset of the feed and the kill.").live();

const FEED: Param<Option<f64>> = Param::real_or_auto("feed", "Feed rate", [0.0, 0.1])
    .help("How fast u is supplied. With auto, the pattern's.")
    .live()
    .folded();

const KILL: Param<Option<f64>> = Param::real_or_auto("kill", "Kill rate", [0.03, 0.08])
    .help("How fast v is removed. With auto, the pattern's.")
    .live()
    .folded();

pub const WAVELENGTH: Param<f64> = Param::real("wavelength", "Pattern size", [0.02, 0.06, 0.3])
    .help("The wavelength, as a share of the square root of the area. The mesh is refined to suit it.");

pub const EVEN_REFINEMENT: Param<bool> = Param::switch("even_refinement", "Refine evenly", false)
    .help(
        "Halves all long edges at once, as on a built-in shape. \
         That keeps a regular mesh regular, but multiplies slivers.",
    )
    .folded();

pub static PARAMS: [ParamSpec; 22] = with_loading(&[
    SHAPE.spec,
    PATTERN.spec,
    WAVELENGTH.spec,
    FEED.spec,
    KILL.spec,
    SOURCE.spec,
    POINTS.spec,
    NEIGHBOURS.spec,
    REFINE.spec,
    EVEN_REFINEMENT.spec,
]);

/// The pattern's own value of the parameter `key`, if that is the feed or the kill.
pub fn preset_rate(key: &str, params: &Params) -> Option<f64> {
    let preset = params.get(PATTERN).rates();
    if key == FEED.key() {
        Some(preset.feed)
    } else if key == KILL.key() {
        Some(preset.kill)
    } else {
        None
    }
}

/// The rates in force: the pattern's, unless they are set.
pub fn rates(params: &Params) -> Rates {
    let preset = params.get(PATTERN).rates();
    Rates { feed: params.get(FEED).unwrap_or(preset.feed), kill: params.get(KILL).unwrap_or(preset.kill) }
}
