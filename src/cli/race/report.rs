//! The result of `tandem race`, as JSON and as a table for the terminal.

use serde::Serialize;

use crate::cli::output;
use crate::model::format_number;
use crate::race::{Lane, Likeness, Race, Span, format_ratio};
use crate::select::{Backend, format_count};

/// The bar of the fastest lane is this many characters long.
const BAR_LENGTH: f64 = 20.0;

#[derive(Serialize)]
struct LaneReport {
    backend: Backend,
    /// The steps that the lane took in the race.
    steps: u64,
    /// The simulated time that it reached.
    sim_time: f64,
    /// The time of its median step.
    ms_per_step: Option<f64>,
    /// The first lane's time over this lane's: for a step, or for the whole problem where all have solved it.
    speedup: Option<f64>,
    /// The compute time that its steps took.
    compute_s: f64,
    /// Why the lane could not run.
    unavailable: Option<String>,
}

#[derive(Serialize)]
struct AgreementReport {
    step: u64,
    /// The largest difference from the first lane in any field, as a fraction of that field's range.
    max_difference: f64,
    kind: Likeness,
    sentence: String,
}

#[derive(Serialize)]
pub struct Report {
    scene: String,
    size: usize,
    threads: usize,
    adapter: Option<String>,
    /// The compute time that each lane was given. Where all went equally far, it is what the slowest took.
    seconds: f64,
    same_step: bool,
    lanes: Vec<LaneReport>,
    winner: Backend,
    verdict: Option<String>,
    /// Absent if only one lane could run.
    agreement: Option<AgreementReport>,
}

impl LaneReport {
    fn new(backend: Backend, race: &Race) -> Self {
        let lane = race.lane(backend);
        let ms_per_step = lane.ok().and_then(Lane::median_ms);
        Self {
            backend,
            steps: lane.map_or(0, Lane::steps),
            sim_time: lane.map_or(0.0, |lane| lane.run().time()),
            ms_per_step,
            speedup: lane.ok().and_then(|lane| race.speedup(lane, Span::WholeRace)),
            compute_s: lane.map_or(0.0, Lane::compute_seconds),
            unavailable: lane.err().map(str::to_owned),
        }
    }

    /// The lane's row, with a bar for its speed as a fraction of `top_speedup`.
    fn table_row(&self, top_speedup: f64) -> [String; 6] {
        let backend = self.backend.to_string();
        let Some((ms, speedup)) = self.ms_per_step.zip(self.speedup) else {
            let reason = format!("unavailable: {}", self.unavailable.as_deref().unwrap_or("it took no step"));
            let dash = || "-".to_owned();
            return [backend, dash(), dash(), dash(), dash(), reason];
        };
        let bar = "#".repeat((BAR_LENGTH * speedup / top_speedup).round().max(1.0) as usize);
        [backend, format_count(self.steps), format_number(self.sim_time), format_number(ms), format_ratio(speedup), bar]
    }
}

impl Report {
    pub fn new(race: &Race) -> Self {
        let run = race.leader().run();
        Self {
            scene: run.scene().name.clone(),
            size: run.description().size,
            threads: run.machine().threads,
            adapter: run.machine().gpu().ok().map(|gpu| gpu.title()),
            seconds: race.compute_seconds(),
            same_step: race.settings().same_step,
            lanes: race.settings().lanes().map(|backend| LaneReport::new(backend, race)).collect(),
            winner: race.leader().backend(),
            verdict: race.verdict(Span::WholeRace),
            agreement: race.agreement().map(|agreement| AgreementReport {
                step: agreement.step,
                max_difference: agreement.max_difference(),
                kind: agreement.likeness(),
                sentence: agreement.sentence(),
            }),
        }
    }

    /// Formats the report for the terminal.
    pub fn describe(&self) -> String {
        let heading = format!(
            "{}, size {}, up to {} s of computing for each lane; {} threads; GPU: {}",
            self.scene,
            format_count(self.size as u64),
            format_number(self.seconds),
            self.threads,
            self.adapter.as_deref().unwrap_or("not used")
        );
        let top_speedup = self.lanes.iter().filter_map(|lane| lane.speedup).fold(0.0, f64::max);
        let header = ["lane", "steps", "simulated time", "ms per step", "speed-up", ""];
        let table = output::table(header, self.lanes.iter().map(|lane| lane.table_row(top_speedup)));

        let verdict = self.verdict.as_deref().unwrap_or_default();
        let agreement = self.agreement.as_ref().map_or("", |agreement| &agreement.sentence);
        format!("{heading}\n{table}The winner is {}. {verdict}\n{agreement}", self.winner.label())
    }
}
