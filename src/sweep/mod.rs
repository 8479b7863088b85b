//! Parameter sweeps: a scene is run for each combination of some keys' values, and the results go into one table.
//!
//! Each run has a folder that is named after all that decides its result, and a record beside that. So a sweep needs no
//! state of its own: it continues, grows, or is shared between processes by doing the runs that have no result yet.

mod axis;
mod chart;
mod measure;
mod plan;
mod record;
mod runner;
mod table;

pub use axis::Axis;
pub use measure::Measure;
pub use plan::Plan;
pub use runner::{Monitor, Sweep};
pub use table::{Results, cell_text};
