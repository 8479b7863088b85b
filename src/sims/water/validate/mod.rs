//! Water's validation cases. Each public module is one case, and its `run` gives the case's checks.

pub mod dam_break;
pub mod impacts;
pub mod kleefsman;
pub mod obstacle;
mod parity;
pub mod slosh;
pub mod still_tank;
pub mod support;

use crate::validation::Case;

/// The cases of `tandem validate`.
pub static CASES: &[Case] = &[
    Case::new("dam-break", dam_break::run),
    Case::new("impacts", impacts::run),
    Case::new("still-tank", still_tank::run),
    Case::new("slosh", slosh::run),
    Case::new("kleefsman", kleefsman::run),
    Case { name: "obstacle", run: obstacle::run, takes_input: true },
];
