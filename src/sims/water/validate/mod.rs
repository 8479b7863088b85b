//! Water's validation cases. Each public module is one case, and its `run` gives the case's checks.

pub mod buoyancy;
pub mod channel;
pub mod dam_break;
pub mod floating;
pub mod heave;
pub mod impacts;
pub mod kleefsman;
pub mod obstacle;
mod parity;
pub mod pier;
pub mod slosh;
pub mod still_tank;
pub mod support;
pub mod viscosity;
pub mod waves;

use crate::validation::Case;

/// The cases of `tandem validate`.
pub static CASES: &[Case] = &[
    Case::new("dam-break", dam_break::run),
    Case::new("impacts", impacts::run),
    Case::new("still-tank", still_tank::run),
    Case::new("slosh", slosh::run),
    Case::new("kleefsman", kleefsman::run),
    Case::new("viscosity", viscosity::run),
    Case::new("buoyancy", buoyancy::run),
    Case::new("floating", floating::run),
    Case::new("channel", channel::run),
    Case::long("pier", pier::run),
    Case::long("heave", heave::run),
    Case::long("waves", waves::run),
    Case { name: "obstacle", run: obstacle::run, takes_input: true, is_long: false },
];
