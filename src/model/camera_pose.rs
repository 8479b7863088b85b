//! The camera's place as a scene file stores it, in units that do not depend on the scene's size.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// How far the camera's pivot may lie from the scene's centre along each axis, in radii of the scene.
const MAX_PIVOT_OFFSET: f64 = 1000.0;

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

impl CameraPose {
    /// Fails if no camera can have this pose.
    pub fn check(&self) -> Result<()> {
        ensure!(self.yaw.is_finite() && self.pitch.is_finite(), "the camera's angles must be finite");
        ensure!(self.zoom.is_none_or(|zoom| zoom.is_finite() && zoom > 0.0), "the camera's zoom must be above 0");
        ensure!(
            self.pivot.iter().flatten().all(|offset| offset.abs() <= MAX_PIVOT_OFFSET),
            "the camera's pivot must lie within {MAX_PIVOT_OFFSET} radii"
        );
        Ok(())
    }

    /// The pose that lies this `fraction` of the way to `goal`. The zoom changes by equal factors.
    pub fn towards(self, goal: Self, fraction: f64) -> Self {
        let between = |from: f64, to: f64| from + fraction * (to - from);
        let [from_zoom, to_zoom] = [self, goal].map(|pose| pose.zoom.unwrap_or(1.0).ln());
        let [from_pivot, to_pivot] = [self, goal].map(|pose| pose.pivot.unwrap_or_default());
        Self {
            yaw: between(self.yaw, goal.yaw),
            pitch: between(self.pitch, goal.pitch),
            zoom: Some(between(from_zoom, to_zoom).exp()),
            pivot: Some(std::array::from_fn(|axis| between(from_pivot[axis], to_pivot[axis]))),
        }
    }
}
