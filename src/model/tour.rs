//! A tour: scenes to present, one after another.

use super::scene::Scene;

/// One scene of a tour, and how it is presented.
#[derive(Clone)]
pub struct TourStop {
    /// The scene, with the size, camera and backend that this stop shows it with.
    pub scene: Scene,
    pub caption: String,
    /// How long the stop plays, in wall seconds, when the tour runs on a loop.
    pub seconds: f64,
    /// Whether the comparison of the backends starts by itself.
    pub compares: bool,
}

impl TourStop {
    /// How long a stop plays unless its tour says otherwise.
    pub const DEFAULT_SECONDS: f64 = 20.0;

    pub fn new(scene: Scene, caption: String) -> Self {
        Self { scene, caption, seconds: Self::DEFAULT_SECONDS, compares: false }
    }
}

/// Scenes to present, in order.
#[derive(Clone, Default)]
pub struct Tour {
    pub stops: Vec<TourStop>,
    /// Whether the tour runs on a loop, moving from stop to stop by itself.
    pub loops: bool,
}
