//! `tandem compare`.

use anyhow::Result;
use serde::Serialize;

use super::args::CompareArgs;
use super::output_file::OutputFile;
use super::{options, output};
use crate::benchmark::{BackendResult, Comparison};
use crate::model::{Goal, format_number, usage};
use crate::run::{Job, Machine, Prepared, Stepping, prepare_to_resume};
use crate::select::{Backend, format_count};

#[derive(Serialize)]
pub struct Report {
    scene: String,
    size: usize,
    /// Of serial, from the common starting state.
    steps: u64,
    threads: usize,
    adapter: Option<String>,
    backends: Vec<BackendResult>,
    verdict: Option<String>,
}

pub fn execute(args: &CompareArgs, json: bool) -> Result<()> {
    let resume = args.resume.as_deref().map(|path| args.changes.resume(path, Some(&args.scene))).transpose()?;
    let resume = resume.map(|(snapshot, _)| snapshot);
    let scene =
        resume.as_ref().map_or_else(|| args.changes.scene(&args.scene), |snapshot| Ok(snapshot.scene.clone()))?;
    let machine = args.machine.machine(true)?;
    let file = OutputFile::in_folder(args.out.as_deref(), "compare.json", &args.overwrite)?;
    let prepared = match resume {
        Some(snapshot) => Job::spawn(&machine, move |task| prepare_to_resume(snapshot, task)).wait()?,
        None => options::prepared(&machine, scene)?,
    };
    prepared.setup.description().input.warnings.iter().for_each(|warning| output::warn(warning));

    let goal = args.goal.or(prepared.comparison_goal());
    if goal.is_reached(prepared.start.state.step, prepared.start.state.time) {
        return Err(usage("there is nothing to compare; ask for at least one step with --steps or --until"));
    }
    let report = compare(&machine, prepared, goal, args.stepping.stepping());
    if let Some(mut file) = file {
        file.write(|out| Ok(serde_json::to_writer_pretty(out, &report)?))?;
    }
    output::result(json, &report, || report.describe())
}

pub fn compare(machine: &Machine, prepared: Prepared, goal: Goal, stepping: Stepping) -> Report {
    let (scene, size) = (prepared.start.scene.name.clone(), prepared.setup.description().size);
    let mut comparison = Comparison::new(machine, prepared, &Backend::ALL, goal).in_detail(stepping);
    comparison.wait();
    Report {
        scene,
        size,
        steps: comparison.steps(),
        threads: machine.threads,
        adapter: machine.gpu.as_ref().ok().map(|gpu| gpu.title()),
        backends: comparison.results().to_vec(),
        verdict: comparison.headline(),
    }
}

impl Report {
    pub fn describe(&self) -> String {
        let row = |outcome: &BackendResult| {
            let figure = |value: Option<f64>| value.map_or_else(|| "-".to_owned(), format_number);
            let runs_on = match (&outcome.unavailable, outcome.backend) {
                (Some(reason), _) => format!("unavailable: {}", reason.split(". ").next().unwrap_or(reason)),
                (None, Backend::Serial) => "1 thread".to_owned(),
                (None, Backend::Parallel) => format!("{} threads", self.threads),
                (None, Backend::Gpu) => self.adapter.clone().unwrap_or_default(),
            };
            [
                outcome.backend.to_string(),
                figure(outcome.ms_per_step),
                figure(outcome.speedup),
                figure(outcome.max_difference),
                runs_on,
            ]
        };
        let table =
            output::table(["backend", "ms per step", "speed-up", "max difference", ""], self.backends.iter().map(row));
        let verdict = self.verdict.as_deref().unwrap_or_default();
        let passes = |outcome: &BackendResult| {
            let parts: Vec<_> = outcome
                .passes
                .iter()
                .map(|pass| format!("{} {}", pass.name, format_number(pass.ms_per_step)))
                .collect();
            (!parts.is_empty()).then(|| format!("{} by pass: {}\n", outcome.backend, parts.join(", ")))
        };
        let passes: String = self.backends.iter().filter_map(passes).collect();
        format!(
            "{}, size {}, {} steps\n{table}{passes}{verdict}",
            self.scene,
            format_count(self.size as u64),
            format_count(self.steps)
        )
    }
}
