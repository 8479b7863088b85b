//! The parameters of the heat simulation.

use crate::formats::vertex_values;
use crate::model::shared_params::LengthUnit;
use crate::model::{ChoiceOrFile, Param, ParamSpec, choice};
use crate::sims::fields::params::{NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, SPOT_RADIUS, with_loading};

choice! {
    /// The initial conditions that need no file.
    pub enum Initial { Spots = "spots", Colours = "colours", Cold = "cold" }
}

choice! {
    /// The vertices that stay at their initial temperature, besides those of the layout.
    pub enum Hold { Nothing = "nothing", Spots = "spots", Rim = "rim", Both = "both" }
}

impl Hold {
    pub fn includes_spots(self) -> bool {
        matches!(self, Self::Spots | Self::Both)
    }

    pub fn includes_rim(self) -> bool {
        matches!(self, Self::Rim | Self::Both)
    }
}

pub const UNIT: Param<LengthUnit> =
    Param::choice("unit", "Length unit").help("What a length of 1 in the file is.").folded();

pub const DIFFUSIVITY: Param<Option<f64>> = Param::real_or_auto("diffusivity", "Diffusivity", [1e-20, 1e12])
    .unit("m²/s")
    .help("Copper has 1.11e-4, steel 1.2e-5 and glass 3.4e-7. With auto it is 1/2000 of the area per second.");

pub const TIME_STEP: Param<Option<f64>> = Param::real_or_auto("time_step", "Time step", [1e-15, 1e15])
    .unit("s")
    .help("Any length is stable; a longer step is less accurate. With auto, the steps follow the problem.")
    .folded();

pub const GROWING_STEPS: Param<bool> = Param::switch("growing_steps", "Let the steps grow", true)
    .help(
        "With a diffusivity and no time step, steps lengthen as the heat slows. \
         Otherwise each is 1e-5 of area over diffusivity.",
    )
    .folded();

pub const INITIAL: Param<ChoiceOrFile<Initial>> = Param::choice_or_file("initial", "Start from")
    .help("Hot spots, the brightness of the vertex colours, zero, or a CSV file with a value for each vertex.");

const INITIAL_COLUMN: Param<Option<&str>> =
    Param::column(vertex_values::VALUE).help("The column of the initial table that has the values.");

const INITIAL_VERTEX_COLUMN: Param<Option<&str>> = Param::column(vertex_values::VERTEX)
    .help("The column of the initial table that has each row's vertex, counted from 0.");

pub const HOLD: Param<Hold> = Param::choice("hold", "Keep fixed")
    .help("Keeps the middles of the spots, or the mesh's open edges, at their starting temperature.");

pub static PARAMS: [ParamSpec; 26] = with_loading(&[
    SHAPE.spec,
    DIFFUSIVITY.spec,
    INITIAL.spec,
    INITIAL_COLUMN.spec,
    INITIAL_VERTEX_COLUMN.spec,
    HOLD.spec,
    UNIT.spec,
    TIME_STEP.spec,
    GROWING_STEPS.spec,
    SOURCE.spec,
    SPOT_RADIUS.spec,
    POINTS.spec,
    NEIGHBOURS.spec,
    REFINE.spec,
]);
