//! What `run --json` prints and `summary.json` holds.

use serde::Serialize;

use super::Runner;
use crate::model::Metrics;
use crate::select::{Backend, Decision, Each};

/// What is known of one backend.
#[derive(Serialize)]
pub struct Standing {
    pub backend: Backend,
    pub ms_per_step: Option<f64>,
    pub source: Option<&'static str>,
    pub age_s: Option<f64>,
    /// Why neither policy may choose it.
    pub ruled_out: Option<String>,
}

#[derive(Serialize)]
pub struct DecisionSummary {
    pub backend: Backend,
    pub reason: String,
    pub policy: &'static str,
    pub by_rules: Backend,
    pub by_auto: Backend,
    pub estimates: Each<Standing>,
}

/// A run as of its last checkpoint.
#[derive(Serialize)]
pub struct Summary {
    pub scene: String,
    /// The last one used.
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
    pub fn standings(&self, decision: &Decision) -> Each<Standing> {
        Backend::ALL.map(|backend| {
            let estimate = decision.estimates[backend as usize];
            let obstacle = match backend {
                Backend::Gpu => self.gpu_obstacle().unwrap_or("the adapter is software, and rules.software_gpu is off"),
                Backend::Serial | Backend::Parallel => "there is only one thread",
            };
            Standing {
                backend,
                ms_per_step: estimate.map(|estimate| 1e3 * estimate.seconds),
                source: estimate.map(|estimate| estimate.source.name()),
                age_s: estimate.zip(self.run()).map(|(estimate, run)| (run.age() - estimate.at).max(0.0)),
                ruled_out: (!decision.allowed[backend as usize]).then(|| obstacle.to_owned()),
            }
        })
    }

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
                by_rules: decision.by_rules,
                by_auto: decision.by_auto,
                estimates: self.standings(&decision),
            },
            state_hash: format!("{:016x}", state.hash()),
            metrics: run.setup.metrics(state, &run.scene.params),
            warnings: [
                Vec::from_iter(run.scene.format_warning()),
                run.setup.outline().warnings.clone(),
                run.setup.verdict(state).warnings,
            ]
            .concat(),
        })
    }
}
