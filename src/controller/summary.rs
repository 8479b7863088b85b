//! What `run --json` prints and `summary.json` holds.

use serde::Serialize;

use super::run_view::Selection;
use crate::auto_tuner::BackendStatus;
use crate::model::Metrics;
use crate::run::Run;
use crate::select::{Backend, PerBackend};

#[derive(Serialize)]
pub struct DecisionSummary {
    pub backend: Backend,
    pub reason: String,
    pub policy: &'static str,
    pub by_rules: Backend,
    pub by_auto: Backend,
    pub estimates: PerBackend<BackendStatus>,
}

/// A run as of its last checkpoint.
#[derive(Serialize)]
pub struct Summary {
    pub scene: String,
    /// The backend that the run was last on.
    pub backend: Backend,
    pub size: usize,
    pub steps: u64,
    pub sim_time: f64,
    pub setup_s: f64,
    /// The wall seconds of stepping, switches included.
    pub wall_s: f64,
    pub switches: u64,
    pub decision: DecisionSummary,
    pub state_hash: String,
    pub metrics: Metrics,
    /// The result in a sentence, as the window shows it under the title.
    pub finding: Option<String>,
    /// Plain facts about what was built.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Summary {
    /// Describes the checkpoint of `run`, whose stepping has taken `wall_s` seconds.
    pub fn new(run: &Run, selection: Selection, wall_s: f64) -> Self {
        let state = run.checkpoint();
        let Selection { decision, statuses, .. } = selection;
        let snapshot = run.snapshot();
        let series = &snapshot.start.series;
        let metrics = run.setup().metrics(state, series, &run.scene().params);

        let mut warnings = snapshot.warnings();
        let verdict = run.setup().analysis().verdict(state, &run.scene().params);
        warnings.extend(verdict.warnings);
        Self {
            scene: run.scene().name.clone(),
            backend: run.backend(),
            size: run.description().size,
            steps: state.step,
            sim_time: state.time,
            setup_s: run.setup_time().unwrap_or_default().as_secs_f64(),
            wall_s,
            switches: run.timings().switch_count,
            finding: verdict.finding.or_else(|| run.description().peak_finding(series)),
            notes: run.description().input.notes.clone(),
            decision: DecisionSummary {
                backend: decision.backend,
                reason: decision.to_string(),
                policy: decision.policy.name(),
                by_rules: decision.by_rules,
                by_auto: decision.by_auto,
                estimates: statuses,
            },
            state_hash: format!("{:016x}", state.hash()),
            metrics,
            warnings,
        }
    }
}
