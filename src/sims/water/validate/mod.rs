//! Water's validation cases. Each public module is one case, and its `run` gives the case's checks.

pub mod dam_break;
pub mod impacts;
pub mod kleefsman;
pub mod obstacle;
mod parity;
pub mod slosh;
pub mod still_tank;
pub mod support;
