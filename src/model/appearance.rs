//! The user's choices about the window that outlast a scene.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Appearance {
    /// Only the view and its legend are shown.
    pub are_hidden: bool,
    pub is_light: bool,
    pub linear_frame_times: bool,
    /// In points, once the plots have been shown.
    pub plots_height: Option<u32>,
    /// Of a screenshot, in pixels. With none, the window's own.
    pub picture_size: Option<[u32; 2]>,
    pub picture_omits_panels: bool,
}
