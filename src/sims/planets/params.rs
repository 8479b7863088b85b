//! The parameters of the four scenes.

use super::gravity::GravityMethod;
use crate::model::shared_params::CUT;
use crate::model::{Param, ParamSpec, Place, Value, choice};

choice! {
    /// What a planet's outermost layer is made of.
    pub enum Shell { Water = "water", Ice = "ice" }
}

pub const GRAVITY: Param<GravityMethod> =
    Param::choice("gravity", "Sum gravity by").help("A Barnes-Hut tree, or every pair of particles.").folded();
pub const SELF_GRAVITY: Param<bool> =
    Param::switch("self_gravity", "Gravity", true).help("Without it, pressure blows a body apart.").live();
pub const CONDUCTION: Param<bool> =
    Param::switch("conduction", "Conduction", true).help("Heat flows from warm particles to cold.").live();
pub const RADIATION: Param<bool> =
    Param::switch("radiation", "Radiation", true).help("Particles at the surface exchange heat with the sky.").live();
pub const FOLLOW: Param<bool> = Param::switch("follow", "Follow the main body", true)
    .help("Keeps the main body in the middle of the view.")
    .live()
    .folded();
pub const VISCOSITY: Param<f32> = Param::real("viscosity", "Viscosity", [1.0, 1.0, 1.5])
    .help("Monaghan's alpha, which turns a shock's motion into heat. Beta is twice as much.")
    .live()
    .folded();
pub const CONDUCTION_SPEEDUP: Param<f64> = Param::real("conduction_speedup", "Conduction speed-up", [0.0, 13.0, 14.0])
    .unit("powers of 10")
    .help("Real conduction takes aeons, so it is sped up by ten to this power.")
    .live()
    .folded();
pub const RADIATION_SPEEDUP: Param<f64> = Param::real("radiation_speedup", "Radiation speed-up", [0.0, 8.5, 10.0])
    .unit("powers of 10")
    .help("A particle is hundreds of kilometres thick, so its cooling is sped up by ten to this power.")
    .live()
    .folded();
pub const SKY_TEMPERATURE: Param<f32> = Param::real("sky_temperature", "Sky temperature", [3.0, 220.0, 2000.0])
    .unit("K")
    .help("The temperature that starlight would hold the surface at. Under 273 K an ocean freezes.")
    .live()
    .folded();

pub const MASS: Param<f64> =
    Param::real("mass", "Mass", [0.1, 1.0, 3.0]).unit("Earths").help("Of the planet.").folded();
pub const CORE: Param<f32> =
    Param::real("core", "Mass in the core", [0.0, 0.3, 0.6]).help("Iron's share of the mass.").folded();
pub const OCEAN: Param<f32> = Param::real("ocean", "Mass in the ocean", [0.0, 0.16, 0.4])
    .help("The outer shell's share of the mass. It takes about 0.15 to cover a planet of 20,000 particles.")
    .folded();
pub const SHELL: Param<Shell> =
    Param::choice("shell", "Ocean of").help("Water starts at 290 K, and ice at 200 K.").folded();
pub const CORE_TEMPERATURE: Param<f32> = Param::real("core_temperature", "Core temperature", [300.0, 4000.0, 8000.0])
    .unit("K")
    .help("At the centre, at the start. It falls to a quarter of this at the top of the mantle.")
    .folded();

pub const MASS_RATIO: Param<f64> =
    Param::real("mass_ratio", "Mass ratio", [0.02, 0.15, 1.0]).help("The impactor's mass over the planet's.");
pub const ANGLE: Param<f64> = Param::real("angle", "Impact angle", [0.0, 45.0, 90.0])
    .unit("°")
    .help("At contact: 0 is head on, and 90 just grazes.")
    .restarts();
pub const SPEED: Param<f32> = Param::real("speed", "Impact speed", [1.0, 1.0, 3.0])
    .unit("× escape")
    .help("At contact, over the speed at which the two would just escape from each other.")
    .restarts();

/// The parameters of the polytrope and of Evrard's cloud.
pub static GAS: [ParamSpec; 5] =
    [SELF_GRAVITY.spec, CUT.spec, GRAVITY.placed(Place::Main).spec, VISCOSITY.spec, FOLLOW.spec];

pub static PLANET: [ParamSpec; 15] = [
    SELF_GRAVITY.spec,
    CONDUCTION.spec,
    RADIATION.spec,
    SKY_TEMPERATURE.placed(Place::Main).spec,
    CUT.spec,
    MASS.spec,
    CORE.spec,
    OCEAN.spec,
    SHELL.spec,
    CORE_TEMPERATURE.spec,
    CONDUCTION_SPEEDUP.spec,
    RADIATION_SPEEDUP.spec,
    GRAVITY.spec,
    VISCOSITY.spec,
    FOLLOW.spec,
];

pub static IMPACT: [ParamSpec; 18] = [
    MASS_RATIO.spec,
    ANGLE.spec,
    SPEED.spec,
    CUT.spec,
    SELF_GRAVITY.folded().spec,
    ParamSpec { default: Value::Switch(false), ..CONDUCTION.folded().spec },
    ParamSpec { default: Value::Switch(false), ..RADIATION.folded().spec },
    SKY_TEMPERATURE.spec,
    ParamSpec { default: Value::Real(0.89), ..MASS.spec },
    CORE.spec,
    ParamSpec { default: Value::Real(0.0), ..OCEAN.spec },
    SHELL.spec,
    CORE_TEMPERATURE.spec,
    CONDUCTION_SPEEDUP.spec,
    ParamSpec { default: Value::Real(5.0), ..RADIATION_SPEEDUP.spec },
    GRAVITY.spec,
    VISCOSITY.spec,
    FOLLOW.spec,
];
