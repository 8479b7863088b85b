//! The input to the panels for one frame.

use super::frame_split::FrameSplit;
use crate::controller::RunView;
use crate::model::Scene;

/// Everything that the panels show in one frame, apart from their own state.
#[derive(Clone, Copy)]
pub struct Status<'a> {
    pub run_view: &'a RunView<'a>,
    /// The built-in scenes.
    pub scenes: &'a [Scene],
    /// The texture of the 3D view, once something has been drawn.
    pub view: Option<egui::TextureId>,
    /// Where a recent frame's time went. `None` when the panels are drawn into a picture.
    pub frame_split: Option<FrameSplit>,
}

impl Status<'_> {
    /// Whether the panels are in a window, rather than in a picture.
    pub(super) fn is_live(&self) -> bool {
        self.frame_split.is_some()
    }

    /// Simulated seconds per wall second. `None` in a picture, where nothing plays.
    pub(super) fn live_real_time_ratio(&self) -> Option<f64> {
        if self.is_live() { self.run_view.real_time_ratio } else { None }
    }
}
