//! What a set-up's analysis says about the run's last checkpoint. It is worked out once for each checkpoint, and the
//! previous results stay up meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use super::deferred::Deferred;
use super::request::Request;
use super::status::Status;
use crate::controller::Command;
use crate::model::{State, Trace, Verdict};
use crate::run::Run;

/// While the run plays, a fresh checkpoint is asked for after this many seconds.
const REFRESH_SECONDS: f64 = 0.4;
/// A large state is refreshed less often, by this many seconds for each of its words.
const REFRESH_SECONDS_PER_WORD: f64 = 5e-7;

/// The results of analysing one checkpoint.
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
    /// The run's age in seconds when the last analysis began.
    analysed_at: f64,
    findings: Findings,
    /// The analysis that is in progress.
    pending: Option<Deferred<Findings>>,
    /// The indices of the charts that the last frame showed.
    shown_charts: BTreeSet<usize>,
}

impl AnalysisCache {
    /// Analyses a checkpoint that is new, and asks for the next when that is due. Call it once a frame.
    pub fn update(&mut self, context: &egui::Context, status: Status, run: &Run, requests: &mut Vec<Request>) {
        if self.generation != status.run_view.generation {
            *self = Self { generation: status.run_view.generation, ..Self::default() };
        }

        let shown_charts = std::mem::take(&mut self.shown_charts);
        let lacks_chart = shown_charts.iter().any(|index| !self.findings.charts.contains_key(index));
        let is_stale = !self.checkpoint.ptr_eq(&Arc::downgrade(run.checkpoint()));
        if self.pending.is_none() && (is_stale || lacks_chart) {
            self.start_analysis(status, run, shown_charts);
        }
        if let Some(findings) = Deferred::take_result(&mut self.pending, context) {
            self.findings = findings;
        }

        if self.needs_checkpoint(status, run) {
            requests.push(Command::Checkpoint.into());
        }
    }

    /// Whether there are readings on show, and it is time to bring them up to the run's present step.
    fn needs_checkpoint(&self, status: Status, run: &Run) -> bool {
        let interval = REFRESH_SECONDS + REFRESH_SECONDS_PER_WORD * run.checkpoint().words() as f64;
        let is_due = !status.run_view.is_playing || run.age() - self.analysed_at > interval;
        let is_behind = run.checkpoint().step != run.step() && !run.awaits_checkpoint();
        !self.findings.readings.is_empty() && is_due && is_behind && self.pending.is_none()
    }

    fn start_analysis(&mut self, status: Status, run: &Run, charts: BTreeSet<usize>) {
        self.checkpoint = Arc::downgrade(run.checkpoint());
        self.analysed_at = run.age();

        let setup = Arc::clone(run.setup());
        let state = Arc::clone(run.checkpoint());
        let params = run.scene().params.clone();
        let series = run.samples().series().recent().clone();
        let real_time_ratio = status.live_real_time_ratio();
        let pending = Deferred::start(run, move || {
            let analysis = setup.analysis();
            let chart = |index| (index, analysis.chart(index, &state, &series, &params));
            Findings {
                readings: analysis.readings(&state, &params, real_time_ratio),
                verdict: analysis.verdict(&state, &params),
                charts: charts.into_iter().map(chart).collect(),
            }
        });
        // A picture has no later frame to show the result in.
        self.pending = Some(if status.is_live() { pending } else { pending.wait() });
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
