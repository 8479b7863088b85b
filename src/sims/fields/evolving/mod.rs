//! Fields that are stepped in time.
//!
//! A simulation gives a [`Scheme`], which takes one step on the CPU or the GPU. This module does the rest for all of
//! them: the clock, painting, the series of statistics, and saving and restoring states.

mod brush;
mod clock;
mod cpu;
mod data;
mod field;
mod gpu;
mod interaction;
mod restore;
mod results;
mod scheme;
mod setup;
mod state;

pub use brush::Paint;
pub use clock::{Schedule, Steps};
pub use data::{FieldBuffers, FieldData, split_rounding};
pub use field::EvolvingField;
pub use scheme::{CpuScheme, GpuScheme, Scheme};
#[cfg(test)]
pub use state::EvolvingState;
