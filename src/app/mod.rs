//! The window: its loop, and what it shows. Pictures with no display are drawn by the same code.

mod canvas;
mod chores;
mod display;
mod meter;
mod opener;
mod records;
mod rehearsal;
mod still;
mod studio;
mod surface;
mod window;

pub use rehearsal::time_in_window;
pub use still::{Still, save_still, time_drawing};
pub use window::{Launch, WindowError, run_window};
