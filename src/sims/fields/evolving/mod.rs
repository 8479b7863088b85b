//! Fields that are stepped in time.
//!
//! A simulation gives a [`Scheme`], which takes one step on the CPU or the GPU. This module does the rest for all of
//! them: the clock, painting, the series of statistics, and saving and restoring states.
//!
//! A field has a *row* for each vertex. One that fills a solid has further rows for its [`Interior`].

mod brush;
mod clock;
mod cpu;
mod data;
mod field;
mod field_writer;
mod gpu;
mod gpu_display;
mod gpu_measure;
mod interaction;
mod interior;
mod linear_form;
mod measure;
mod restore;
mod results;
mod scheme;
mod section;
mod setup;
mod state;

pub use brush::{MAX_BLOCKS, Paint};
pub use clock::{Schedule, Steps};
pub use data::{FieldBuffers, FieldData, split_rounding};
pub use field::EvolvingField;
pub use interior::Interior;
pub use linear_form::{LinearForm, Sampling};
pub use measure::{MAX, MIN, STATISTICS_PER_SPECIES, statistics_series};
pub use scheme::{CpuScheme, Findings, GpuScheme, Scheme};
pub use section::{CUT, CUT_AT};
#[cfg(test)]
pub use state::EvolvingState;
