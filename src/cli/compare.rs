//! `tandem compare`: steps every backend from one state, and prints their times and their differences from serial.

use anyhow::Result;

use super::args::CompareArgs;
use super::output_file::OutputFile;
use super::{options, output};
use crate::benchmark::{BackendResult, Comparison, ComparisonReport};
use crate::model::{Goal, format_number, usage};
use crate::run::{Job, Machine, Prepared, Stepping, prepare_to_resume};
use crate::select::{Backend, format_count};

pub fn execute(args: &CompareArgs, json: bool) -> Result<()> {
    let resume = match &args.resume {
        Some(path) => Some(args.changes.resume(path, Some(&args.scene))?.snapshot),
        None => None,
    };
    let scene = match &resume {
        Some(snapshot) => snapshot.scene.clone(),
        None => args.changes.load_scene(&args.scene)?,
    };
    let machine = args.machine.open(true)?;
    let file = OutputFile::in_folder(args.out.as_deref(), "compare.json", &args.overwrite)?;

    let prepared = match resume {
        Some(snapshot) => Job::spawn(&machine, move |task| prepare_to_resume(snapshot, task)).wait()?,
        None => options::prepare_scene(&machine, scene)?,
    };
    for warning in &prepared.setup.description().input.warnings {
        output::warn(warning);
    }

    let goal = args.goal.goal_or(prepared.comparison_goal());
    if goal.is_reached(prepared.start.state.step, prepared.start.state.time) {
        return Err(usage("there is nothing to compare; ask for at least one step with --steps or --until"));
    }

    let report = compare_backends(&machine, prepared, goal, args.stepping.stepping());
    if let Some(mut file) = file {
        file.write(|out| Ok(serde_json::to_writer_pretty(out, &report)?))?;
    }
    output::result(json, &report, || report.describe())
}

/// Steps every backend from the prepared state to `goal`, and blocks until all have finished.
pub fn compare_backends(machine: &Machine, prepared: Prepared, goal: Goal, stepping: Stepping) -> ComparisonReport {
    let mut comparison = Comparison::new(machine, prepared, &Backend::ALL, goal).in_detail(stepping);
    comparison.wait();
    comparison.report()
}

impl ComparisonReport {
    /// Formats the report for the terminal.
    pub(super) fn describe(&self) -> String {
        let header = ["backend", "ms per step", "speed-up", "max difference", ""];
        let table = output::table(header, self.backends.iter().map(|result| self.table_row(result)));
        let passes: String = self.backends.iter().filter_map(describe_passes).collect();
        let verdict = self.verdict.iter().chain(&self.agreement).map(String::as_str).collect::<Vec<_>>().join(" ");
        format!(
            "{}, size {}, {} steps\n{table}{passes}{verdict}",
            self.scene,
            format_count(self.size as u64),
            format_count(self.steps)
        )
    }

    fn table_row(&self, result: &BackendResult) -> [String; 5] {
        let number_or_dash = |value: Option<f64>| value.map_or_else(|| "-".to_owned(), format_number);
        let runs_on = match (&result.unavailable, result.backend) {
            (Some(reason), _) => {
                let first_sentence = reason.split(". ").next().unwrap_or(reason);
                format!("unavailable: {first_sentence}")
            }
            (None, Backend::Serial) => "1 thread".to_owned(),
            (None, Backend::Parallel) => format!("{} threads", self.threads),
            (None, Backend::Gpu) => self.adapter.clone().unwrap_or_default(),
        };
        [
            result.backend.to_string(),
            number_or_dash(result.ms_per_step),
            number_or_dash(result.speedup),
            number_or_dash(result.max_difference),
            runs_on,
        ]
    }
}

/// A line with the milliseconds per step of each of a backend's passes, if they were timed.
fn describe_passes(result: &BackendResult) -> Option<String> {
    if result.passes.is_empty() {
        return None;
    }
    let passes: Vec<_> =
        result.passes.iter().map(|pass| format!("{} {}", pass.name, format_number(pass.ms_per_step))).collect();
    Some(format!("{} by pass: {}\n", result.backend, passes.join(", ")))
}
