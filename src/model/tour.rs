//! A tour: scenes to present, one after another.

use super::Scene;

#[derive(Clone)]
pub struct Stop {
    /// With its size, camera and backend.
    pub scene: Scene,
    pub caption: String,
    /// How long it plays when the tour runs on a loop.
    pub seconds: f64,
    /// Whether Compare starts by itself.
    pub compares: bool,
}

impl Stop {
    pub const USUAL_SECONDS: f64 = 20.0;

    pub fn new(scene: Scene, caption: String) -> Self {
        Self { scene, caption, seconds: Self::USUAL_SECONDS, compares: false }
    }
}

#[derive(Clone, Default)]
pub struct Tour {
    pub stops: Vec<Stop>,
    pub loops: bool,
}
