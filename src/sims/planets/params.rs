//! The parameters of the four scenes.

use crate::model::{Applies, CUT, ParamSpec, Value};

pub const GRAVITY: ParamSpec =
    ParamSpec::choice("gravity", "Summed by", &["tree", "direct"], "A Barnes-Hut tree, or every pair of particles.")
        .folded();
pub const SELF_GRAVITY: ParamSpec =
    ParamSpec::switch("self_gravity", "Gravity", true, "Without it, pressure blows a body apart.");
pub const CONDUCTION: ParamSpec =
    ParamSpec::switch("conduction", "Conduction", true, "Heat flows from warm particles to cold.");
pub const RADIATION: ParamSpec =
    ParamSpec::switch("radiation", "Radiation", true, "Particles at the surface exchange heat with the sky.");
pub const FOLLOW: ParamSpec =
    ParamSpec::switch("follow", "Follow the main body", true, "Keeps it in the middle of the view.").folded();
pub const VISCOSITY: ParamSpec = ParamSpec {
    help: "Monaghan's alpha, which turns a shock's motion into heat. Beta is twice as much.",
    applies: Applies::Live,
    ..ParamSpec::real("viscosity", "Viscosity", "", [1.0, 1.0, 1.5])
};
pub const CONDUCTION_SPEEDUP: ParamSpec = ParamSpec {
    help: "Real conduction takes aeons, so it is sped up by ten to this power.",
    applies: Applies::Live,
    ..ParamSpec::real("conduction_speedup", "Conduction speed-up", "powers of 10", [0.0, 13.0, 14.0])
};
pub const RADIATION_SPEEDUP: ParamSpec = ParamSpec {
    help: "A particle is hundreds of kilometres thick, so its cooling is sped up by ten to this power.",
    applies: Applies::Live,
    ..ParamSpec::real("radiation_speedup", "Radiation speed-up", "powers of 10", [0.0, 8.5, 10.0])
};
pub const SKY: ParamSpec = ParamSpec {
    help: "The temperature that starlight would hold the surface at. Under 273 K an ocean freezes.",
    applies: Applies::Live,
    ..ParamSpec::real("sky_temperature", "Sky", "K", [3.0, 220.0, 2000.0])
};

pub const MASS: ParamSpec =
    ParamSpec { help: "Of the planet.", ..ParamSpec::real("mass", "Mass", "Earths", [0.1, 1.0, 3.0]) };
pub const CORE: ParamSpec =
    ParamSpec { help: "Iron's share of the mass.", ..ParamSpec::real("core", "Core", "", [0.0, 0.3, 0.6]) };
pub const OCEAN: ParamSpec = ParamSpec {
    help: "The outer shell's share of the mass. It takes about 0.15 to cover a planet of 20,000 particles.",
    ..ParamSpec::real("ocean", "Ocean", "", [0.0, 0.16, 0.4])
};
pub const SHELL: ParamSpec =
    ParamSpec::choice("shell", "Ocean of", &["water", "ice"], "Water starts at 290 K, and ice at 200 K.").folded();
pub const CORE_TEMPERATURE: ParamSpec = ParamSpec {
    help: "At the centre, at the start. It falls to a quarter of this at the top of the mantle.",
    ..ParamSpec::real("core_temperature", "Core temperature", "K", [300.0, 4000.0, 8000.0])
};

pub const MASS_RATIO: ParamSpec = ParamSpec {
    help: "The impactor's mass over the planet's.",
    ..ParamSpec::real("mass_ratio", "Mass ratio", "", [0.02, 0.15, 1.0]).main()
};
pub const ANGLE: ParamSpec = ParamSpec {
    help: "At contact: 0 is head on, and 90 just grazes.",
    applies: Applies::Reset,
    ..ParamSpec::real("angle", "Angle", "°", [0.0, 45.0, 90.0]).main()
};
pub const SPEED: ParamSpec = ParamSpec {
    help: "At contact, over the speed at which the two would just escape from each other.",
    applies: Applies::Reset,
    ..ParamSpec::real("speed", "Speed", "× escape", [1.0, 1.0, 3.0]).main()
};

pub static GAS: [ParamSpec; 5] = [SELF_GRAVITY, CUT, GRAVITY.main(), VISCOSITY, FOLLOW];

pub static PLANET: [ParamSpec; 15] = [
    SELF_GRAVITY,
    CONDUCTION,
    RADIATION,
    SKY.main(),
    CUT,
    MASS,
    CORE,
    OCEAN,
    SHELL,
    CORE_TEMPERATURE,
    CONDUCTION_SPEEDUP,
    RADIATION_SPEEDUP,
    GRAVITY,
    VISCOSITY,
    FOLLOW,
];

pub static IMPACT: [ParamSpec; 18] = [
    MASS_RATIO,
    ANGLE,
    SPEED,
    CUT,
    SELF_GRAVITY.folded(),
    ParamSpec { default: Value::Switch(false), ..CONDUCTION.folded() },
    ParamSpec { default: Value::Switch(false), ..RADIATION.folded() },
    SKY,
    ParamSpec { default: Value::Real(0.89), ..MASS },
    CORE,
    ParamSpec { default: Value::Real(0.0), ..OCEAN },
    SHELL,
    CORE_TEMPERATURE,
    CONDUCTION_SPEEDUP,
    ParamSpec { default: Value::Real(5.0), ..RADIATION_SPEEDUP },
    GRAVITY,
    VISCOSITY,
    FOLLOW,
];
