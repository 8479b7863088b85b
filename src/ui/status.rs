//! The input to the panels for one frame.

use std::collections::BTreeMap;

use egui::{Color32, Painter, Pos2, Rect, TextureId, pos2};

use super::frame_split::FrameHistory;
use crate::controller::RunView;
use crate::model::Scene;
use crate::select::Backend;

/// A place in the window where a run is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ViewSlot {
    /// The one view that there is without a race.
    Whole,
    Lane(Backend),
}

/// Everything that the panels show in one frame, apart from their own state.
#[derive(Clone, Copy)]
pub struct Status<'a> {
    pub run_view: &'a RunView<'a>,
    /// The built-in scenes.
    pub scenes: &'a [Scene],
    /// The texture of each view that has been drawn.
    pub views: &'a BTreeMap<ViewSlot, TextureId>,
    /// Where the time of recent frames went. `None` when the panels are drawn into a picture.
    pub frames: Option<&'a FrameHistory>,
}

impl Status<'_> {
    /// Whether the panels are in a window, rather than in a picture.
    pub(super) fn is_live(&self) -> bool {
        self.frames.is_some()
    }

    /// Simulated seconds per wall second. `None` in a picture, where nothing plays.
    pub(super) fn live_real_time_ratio(&self) -> Option<f64> {
        if self.is_live() { self.run_view.real_time_ratio } else { None }
    }

    /// Paints the view of `slot` over `rect`, if it has been drawn.
    pub(super) fn paint_view(&self, painter: &Painter, slot: ViewSlot, rect: Rect) {
        if let Some(texture) = self.views.get(&slot) {
            painter.image(*texture, rect, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        }
    }
}
