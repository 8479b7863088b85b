//! Experiments on a network: stimuli, silencing and recording, in trials and against a control.
//!
//! The layout's lists are read as a [`Plan`]. Once the network is built, that becomes the engine's `Design`.

mod design;
mod panel;
mod params;
mod plan;
mod rates;
mod selection;

pub use design::Designed;
pub use params::{CONTROL, TRIALS, layout_params};
pub use plan::{LISTS, Plan, RECORD, SILENCED, STIMULI};
pub use rates::rates_table;
