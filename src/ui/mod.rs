//! The panels. They read the run_view, keep only what is about looking, and return [`Request`]s. They need no GPU.

mod analysis_cache;
mod backend_panel;
mod bars;
mod batching;
mod columns;
mod comparison;
mod controls;
mod crossover;
mod deferred;
mod dialogs;
mod frame_times;
mod keys;
mod legend;
mod look_panel;
mod menu;
mod notices;
mod overlays;
mod panels;
mod picked;
mod plane;
mod plot_row;
mod plots;
mod presentation;
mod scene_panel;
#[cfg(test)]
mod tests;
mod theme;
mod thresholds;
mod top_bar;
mod viewport;

pub use columns::ColumnChoices;
pub use dialogs::{Dialog, Purpose};
pub use frame_times::FrameSplit;
pub use notices::{ExportProgress, Severity};
pub use overlays::Overlay;
pub use panels::{Panels, Request, Status};
pub use presentation::{Presentation, TourPlace};
