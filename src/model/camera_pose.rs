//! The camera's place as a scene file stores it, in units that do not depend on the scene's size.

use serde::{Deserialize, Serialize};

/// Where a scene is first seen from: the `[camera]` table of its file.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct CameraPose {
    /// Degrees about the vertical axis; 0 looks along -z.
    pub yaw: f64,
    /// Degrees above the horizon.
    pub pitch: f64,
    /// How many times nearer the camera is than where the whole scene just fits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zoom: Option<f64>,
    /// The point in the middle of the view, as an offset from the scene's centre in units of the scene's radius.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pivot: Option<[f64; 3]>,
}

impl Default for CameraPose {
    fn default() -> Self {
        Self { yaw: 25.0, pitch: 20.0, zoom: None, pivot: None }
    }
}
