//! Everything needed to continue a run.

use std::sync::Arc;

use super::{Scene, Series, State};

/// A run at one step. The scene rebuilds its set-up; a checkpoint file holds exactly this.
#[derive(Clone)]
pub struct Snapshot {
    pub scene: Scene,
    pub state: Arc<State>,
    pub series: Series,
}
