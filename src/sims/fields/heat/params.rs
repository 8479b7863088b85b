//! The parameters of the heat simulation.

use super::properties::Material;
use crate::formats::vertex_values;
use crate::model::shared_params::LengthUnit;
use crate::model::{ChoiceOrFile, Param, ParamSpec, choice};
use crate::sims::fields::evolving::{CUT, CUT_AT};
use crate::sims::fields::params::{FINER, NEIGHBOURS, POINTS, REFINE, SHAPE, SOURCE, SPOT_RADIUS, with_loading};

choice! {
    /// The initial conditions that need no file.
    pub enum Initial { Auto = "auto", Spots = "spots", Colours = "colours", Cold = "cold" }
}

choice! {
    pub enum Body { Auto = "auto", Solid = "solid", Surface = "surface" }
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

pub const UNIT: Param<LengthUnit> = Param::choice("unit", "Length unit").help("What a length of 1 in the file is.");

pub const DIFFUSIVITY: Param<Option<f64>> = Param::real_or_auto("diffusivity", "Diffusivity", [1e-20, 1e12])
    .unit("m²/s")
    .help("With auto it follows from the material. With no material it is 1/2000 of the area per second.");

pub const MATERIAL: Param<Material> = Param::choice("material", "Material")
    .help("Gives the conductivity, the density and the specific heat, at room temperature. Each can be set by itself.");

pub const CONDUCTIVITY: Param<Option<f64>> = Param::real_or_auto("conductivity", "Conductivity", [1e-6, 1e6])
    .unit("W/(m K)")
    .help("With auto, the material's.")
    .folded();

pub const DENSITY: Param<Option<f64>> =
    Param::real_or_auto("density", "Density", [1e-6, 1e6]).unit("kg/m³").help("With auto, the material's.").folded();

pub const SPECIFIC_HEAT: Param<Option<f64>> = Param::real_or_auto("specific_heat", "Specific heat", [1e-6, 1e6])
    .unit("J/(kg K)")
    .help("With auto, the material's.")
    .folded();

pub const BODY: Param<Body> = Param::choice("body", "Body")
    .help("With auto, a closed mesh is a solid once it has a material or a diffusivity, and no thickness.")
    .folded();

pub const THICKNESS: Param<Option<f64>> = Param::real_or_auto("thickness", "Sheet thickness", [1e-12, 1e3])
    .unit("m")
    .help("Makes the surface a sheet of this thickness. It is in metres, whatever the file's unit.")
    .folded();

pub const CONVECTION: Param<f64> = Param::real("convection", "Convection", [0.0, 0.0, 1e6])
    .unit("W/(m² K)")
    .logarithmic()
    .help("How well free faces pass heat to the ambient: 5 to 10 in still air, 25 to 100 with a fan. At 0 they are insulated.");

pub const STEADY: Param<bool> = Param::switch("steady", "Steady state", false)
    .help("Solves at once for the temperatures that the part settles at.");

pub const CELLS: Param<Option<usize>> = Param::count_or_auto("cells", "Cells", [500, 20_000_000])
    .help(
        "About how many cells fill a solid, before they are graded towards its regions. With auto, 30,000 for a file.",
    )
    .folded();

pub const INITIAL_TEMPERATURE: Param<Option<f64>> =
    Param::real_or_auto("initial_temperature", "Starting temperature", [-1e9, 1e9])
        .help("The even temperature that the part starts at. With auto, the ambient.")
        .folded();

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

pub const INITIAL: Param<ChoiceOrFile<Initial>> = Param::choice_or_file("initial", "Start from").help(
    "Hot spots, the brightness of the vertex colours, an even temperature, or a CSV file with a value for each vertex. \
         With auto it is even for a real part, and otherwise spots.",
);

const INITIAL_COLUMN: Param<Option<&str>> =
    Param::column(vertex_values::VALUE).help("The column of the initial table that has the values.");

const INITIAL_VERTEX_COLUMN: Param<Option<&str>> = Param::column(vertex_values::VERTEX)
    .help("The column of the initial table that has each row's vertex, counted from 0.");

pub const HOLD: Param<Hold> = Param::choice("hold", "Keep fixed")
    .help("Keeps the middles of the spots, or the mesh's open edges, at their starting temperature.");

pub static PARAMS: [ParamSpec; 39] = with_loading(&[
    SHAPE.spec,
    UNIT.spec,
    MATERIAL.spec,
    CONVECTION.spec,
    STEADY.spec,
    CUT.spec,
    CUT_AT.spec,
    CONDUCTIVITY.spec,
    DENSITY.spec,
    SPECIFIC_HEAT.spec,
    DIFFUSIVITY.spec,
    INITIAL.spec,
    INITIAL_COLUMN.spec,
    INITIAL_VERTEX_COLUMN.spec,
    INITIAL_TEMPERATURE.spec,
    HOLD.spec,
    BODY.spec,
    THICKNESS.spec,
    CELLS.spec,
    FINER.spec,
    TIME_STEP.spec,
    GROWING_STEPS.spec,
    SOURCE.spec,
    SPOT_RADIUS.spec,
    POINTS.spec,
    NEIGHBOURS.spec,
    REFINE.spec,
]);
