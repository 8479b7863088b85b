//! The panels, drawn with egui. They read a [`RunView`](crate::controller::RunView) and return [`Request`]s, so they
//! never change a run themselves and need no GPU. Their own state is only about how things are shown.
//!
//! Start at [`Panels::show`], which lays out the window.

mod analysis_cache;
mod axes;
mod backend_panel;
mod bars;
mod batching;
mod clock;
mod columns;
mod comparison;
mod controls;
mod crossover;
mod cue_editor;
mod deferred;
mod dialogs;
mod explanation;
mod formula_box;
mod frame_split;
mod frame_times;
mod gallery;
mod keys;
mod lanes;
mod layout_editor;
mod legend;
mod look_panel;
mod menu;
mod neurons;
mod notices;
mod overlays;
mod panels;
mod picked;
mod plane;
mod play_clock;
mod plot_row;
mod plots;
mod presentation;
mod race_bar;
mod request;
mod scan;
mod scene_panel;
mod status;
mod sweep_dialog;
#[cfg(test)]
mod tests;
mod theme;
mod thresholds;
mod top_bar;
mod tour_editor;
mod viewport;

pub use columns::ColumnChoices;
pub use dialogs::Dialog;
pub use frame_split::{FrameHistory, FrameSplit};
pub use notices::{ExportProgress, Severity};
pub use overlays::Overlay;
pub use panels::Panels;
pub use presentation::{Presentation, TourProgress};
pub use request::{PathPurpose, Request};
pub use status::{Status, ViewSlot};
pub use sweep_dialog::{SweepDialog, SweepRequest};
pub use tour_editor::TourEditor;
