//! `tandem sweep`: runs a scene for each combination of some keys' values, and prints the table of results.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;
use serde_json::json;

use super::args::SweepArgs;
use super::{options, output, stop_signals};
use crate::api::Machine;
use crate::model::{format_metric, usage};
use crate::signals::stop_is_requested;
use crate::sweep::{Monitor, Plan, Results, Sweep, cell_text};

/// The terminal shows at most this many of the results. The file has them all.
const MAX_SHOWN_FIGURES: usize = 6;

impl Monitor for ProgressBar {
    fn show_progress(&self, fraction: f64, message: String) {
        // A log gets a line for each run, since it has no bar.
        if self.is_hidden() && self.message() != message {
            output::tell(&message);
        }
        output::set_progress(self, fraction);
        self.set_message(message);
    }

    fn warn(&self, warning: &str) {
        self.suspend(|| output::warn(warning));
    }

    fn should_stop(&self) -> bool {
        stop_is_requested()
    }
}

fn plan_sweep(args: SweepArgs) -> Result<Sweep> {
    let mut scene = args.changes.load_scene(&args.scene)?;
    scene.policy = options::requested_policy(args.backend)?.unwrap_or(scene.policy);
    scene.end = args.goal.goal_or(scene.end);
    let plan = Plan::new(scene, args.vary, args.measure)?;

    let count = plan.run_count();
    let share = match args.run.map(|number| number as usize) {
        None => 0..count,
        Some(number) if (1..=count).contains(&number) => number - 1..number,
        Some(number) => return Err(usage(format!("--run is {number}, but the runs are numbered 1 to {count}"))),
    };
    let checkpoint_interval = args.checkpoint_every;
    Ok(Sweep { plan, folder: args.out, share, if_exists: args.overwrite.if_exists(), checkpoint_interval })
}

pub fn execute(args: SweepArgs, json: bool) -> Result<()> {
    let only_lists = args.list;
    let machine = Machine::new(args.machine.threads, args.machine.adapter.as_deref())?;
    let sweep = plan_sweep(args)?;
    let results = if only_lists {
        sweep.read_results()
    } else {
        let progress = output::progress_bar()?;
        stop_signals::catch([&sweep.folder], progress.clone())?;
        let results = sweep.run(machine, Arc::new(progress.clone()));
        progress.finish_and_clear();
        results?
    };

    let rows = &results.rows[sweep.share.clone()];
    output::result(json, &json!({ "runs": rows }), || describe(&results, &sweep))?;
    if !only_lists {
        let verdict = results.verdict(sweep.share.clone()).map_err(|verdict| anyhow!(verdict))?;
        output::tell(&format!("{verdict}; the table and the chart are in {}", sweep.folder.display()));
    }
    Ok(())
}

fn describe(results: &Results, sweep: &Sweep) -> String {
    let varied = results.varied_headings().iter().map(String::as_str);
    let figures: Vec<&str> = results.telling_headings().into_iter().take(MAX_SHOWN_FIGURES).collect();
    let headings: Vec<&str> =
        ["run"].into_iter().chain(varied).chain(figures.iter().copied()).chain(["status"]).collect();

    let cells = |row: &serde_json::Map<_, _>| {
        let cell = |heading: &&str| match row.get(*heading) {
            Some(figure) if figures.contains(heading) && !figure.is_null() => format_metric(figure),
            cell => cell_text(cell),
        };
        headings.iter().map(cell).collect::<Vec<_>>()
    };
    output::table(&headings, results.rows[sweep.share.clone()].iter().map(cells))
}
