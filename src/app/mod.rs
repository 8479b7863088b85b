//! The window: its loop, and what it shows. Pictures with no display are drawn by the same code.

mod canvas;
mod chores;
mod display;
mod exporting;
mod launch;
mod messages;
mod meter;
mod opener;
mod placement;
mod preferences;
mod presenter;
mod records;
mod rehearsal;
mod saving;
#[cfg(test)]
mod soak;
mod still;
mod story;
mod studio;
mod surface;
mod unsaved_paint;
mod window;

pub use launch::{Launch, Show};
pub use rehearsal::{time_drawing, time_in_window};
pub use still::Still;
pub use window::{WindowError, run_window};
