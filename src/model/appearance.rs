//! The user's choices about the window that outlast a scene.

use serde::{Deserialize, Serialize};

use super::param::choice;

choice! {
    /// How much care the 3D view takes over light and detail.
    #[derive(PartialOrd, Ord, Serialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Quality { Low = "low", Medium = "medium", High = "high" }
}

/// How the window looks. The settings file stores these under the fields' names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Appearance {
    /// Whether the panels are hidden, so that only the view and its legend are shown.
    #[serde(rename = "are_hidden")]
    pub panels_hidden: bool,
    /// Whether the theme is light rather than dark.
    pub is_light: bool,
    /// Whether the plot of frame times has a linear scale rather than a logarithmic one.
    pub linear_frame_times: bool,
    /// Whether the plot of frame times shows whole frames rather than single steps.
    pub plots_whole_frames: bool,
    /// The height of the row of plots in points, once it has been shown.
    pub plots_height: Option<u32>,
    /// The width and height of a screenshot in pixels. With none, a screenshot has the window's size.
    pub picture_size: Option<[u32; 2]>,
    /// Whether a screenshot shows only the view and its legend.
    pub picture_omits_panels: bool,
    /// The quality that the user has chosen. With none, it follows the adapter and how long drawing takes.
    pub quality: Option<Quality>,
    /// Whether the camera circles the scene while the user does nothing.
    pub turns_when_idle: bool,
}
