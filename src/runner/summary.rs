//! What `run --json` prints and `summary.json` holds.

use serde::{Serialize, Serializer};

use super::Runner;
use crate::model::Metrics;
use crate::select::Backend;

pub(super) fn backend_name<S: Serializer>(backend: &Backend, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(backend.name())
}

#[derive(Serialize)]
pub struct DecisionSummary {
    #[serde(serialize_with = "backend_name")]
    pub backend: Backend,
    pub reason: String,
    pub policy: &'static str,
}

/// A run as of its last checkpoint.
#[derive(Serialize)]
pub struct Summary {
    pub scene: String,
    /// The last one used.
    #[serde(serialize_with = "backend_name")]
    pub backend: Backend,
    pub size: usize,
    pub steps: u64,
    pub sim_time: f64,
    pub setup_s: f64,
    /// Stepping only, switches included.
    pub wall_s: f64,
    pub switches: u64,
    pub decision: DecisionSummary,
    pub state_hash: String,
    pub metrics: Metrics,
    pub warnings: Vec<String>,
}

impl Runner {
    /// `None` until a scene has opened.
    pub fn summary(&self, wall_s: f64) -> Option<Summary> {
        let (run, decision) = self.run().zip(self.decision())?;
        let state = &run.checkpoint;
        Some(Summary {
            scene: run.scene.name.clone(),
            backend: run.backend(),
            size: run.setup.outline().size,
            steps: state.step,
            sim_time: state.time,
            setup_s: run.setup_time.unwrap_or_default().as_secs_f64(),
            wall_s,
            switches: run.timings.switch_count,
            decision: DecisionSummary {
                backend: decision.backend,
                reason: decision.to_string(),
                policy: decision.policy.name(),
            },
            state_hash: format!("{:016x}", state.hash()),
            metrics: run.setup.metrics(state, &run.scene.params),
            warnings: run.setup.outline().warnings.clone(),
        })
    }
}
