//! What a set-up's analysis says about the run's last checkpoint. It is worked out once for each checkpoint, and the
//! previous results stay up meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use super::deferred::Deferred;
use super::{Request, Status};
use crate::controller::Command;
use crate::model::{State, Trace, Verdict};
use crate::run::Run;

/// While the run plays, a fresh checkpoint is asked for after this many seconds.
const REFRESH_SECONDS: f64 = 0.4;
/// A large state is refreshed less often, by this much for each of its words.
const REFRESH_SECONDS_PER_WORD: f64 = 5e-7;

#[derive(Default)]
struct Findings {
    readings: Vec<String>,
    verdict: Verdict,
    /// The traces of each chart that was on show, by its index.
    charts: BTreeMap<usize, Vec<Trace>>,
}

#[derive(Default)]
pub struct AnalysisCache {
    /// The generation of the run that the findings are of.
    generation: u64,
    /// The checkpoint that was last analysed, or is being analysed.
    checkpoint: Weak<State>,
    /// The run's age when that analysis began.
    analysed_at: f64,
    findings: Findings,
    underway: Option<Deferred<Findings>>,
    /// The charts that the last frame showed.
    shown_charts: BTreeSet<usize>,
}

impl AnalysisCache {
    /// Analyses a checkpoint that is new, and asks for the next when that is due. Call it once a frame.
    pub fn follow(&mut self, context: &egui::Context, status: Status, run: &Run, requests: &mut Vec<Request>) {
        if self.generation != status.run_view.generation {
            *self = Self { generation: status.run_view.generation, ..Self::default() };
        }
        let shown_charts = std::mem::take(&mut self.shown_charts);
        let lacks_chart = shown_charts.iter().any(|index| !self.findings.charts.contains_key(index));
        let is_stale = !self.checkpoint.ptr_eq(&Arc::downgrade(run.checkpoint()));
        if self.underway.is_none() && (is_stale || lacks_chart) {
            self.start_analysis(status, run, shown_charts);
        }
        if let Some(findings) = Deferred::take_result(&mut self.underway, context) {
            self.findings = findings;
        }

        let interval = REFRESH_SECONDS + REFRESH_SECONDS_PER_WORD * run.checkpoint().words() as f64;
        let is_due = !status.run_view.is_playing || run.age() - self.analysed_at > interval;
        let is_behind = run.checkpoint().step != run.step() && !run.awaits_checkpoint();
        if !self.findings.readings.is_empty() && is_due && is_behind && self.underway.is_none() {
            requests.push(Command::Checkpoint.into());
        }
    }

    fn start_analysis(&mut self, status: Status, run: &Run, charts: BTreeSet<usize>) {
        self.checkpoint = Arc::downgrade(run.checkpoint());
        self.analysed_at = run.age();

        let setup = Arc::clone(run.setup());
        let state = Arc::clone(run.checkpoint());
        let params = run.scene().params.clone();
        let series = run.samples().series().recent().clone();
        let real_time_ratio = status.run_view.real_time_ratio.filter(|_| status.is_live());
        let underway = Deferred::start(run, move || {
            let analysis = setup.analysis();
            Findings {
                readings: analysis.readings(&state, real_time_ratio),
                verdict: analysis.verdict(&state),
                charts: charts
                    .into_iter()
                    .map(|index| (index, analysis.chart(index, &state, &series, &params)))
                    .collect(),
            }
        });
        self.underway = Some(if status.is_live() { underway } else { underway.finished() });
    }

    pub fn readings(&self) -> &[String] {
        &self.findings.readings
    }

    pub fn verdict(&self) -> &Verdict {
        &self.findings.verdict
    }

    /// The traces of the chart with this `index`. A chart that was not on show before is empty until a later frame.
    pub fn chart(&mut self, context: &egui::Context, index: usize) -> &[Trace] {
        self.shown_charts.insert(index);
        let Some(traces) = self.findings.charts.get(&index) else {
            context.request_repaint();
            return &[];
        };
        traces
    }
}
