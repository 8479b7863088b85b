//! The results of `tandem bench`, as JSON, as CSV and as a table for the terminal.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::timing::Timing;
use crate::benchmark::{Lead, Sweep, ThreadPoint};
use crate::cli::output;
use crate::memory::format_bytes;
use crate::model::{Metrics, format_metric, format_number, format_size};
use crate::run::Machine;
use crate::select::{Backend, format_count};
use crate::store;

/// The size from which `faster` takes less time than `slower`, between two sizes that were timed.
#[derive(Serialize)]
pub struct Crossover {
    slower: Backend,
    faster: Backend,
    size: f64,
}

#[derive(Serialize)]
pub struct Report {
    pub scene: String,
    pub threads: usize,
    pub adapter: Option<String>,
    pub results: Vec<Timing>,
    pub crossovers: Vec<Crossover>,
}

/// Writes `results` as CSV, with the keys of their JSON as its columns.
pub fn write_csv(out: &mut dyn Write, results: &[Timing]) -> Result<()> {
    let rows: Vec<Metrics> = serde_json::from_value(serde_json::to_value(results)?)?;
    let header = rows.first().into_iter().flat_map(|row| row.keys().map(String::as_str));
    let cells = rows.iter().map(|row| header.clone().map(|column| row.get(column)).collect::<Vec<_>>());
    store::write_table(out, header.clone(), cells)
}

/// The chart of speed-up against threads, with a curve for each size of `results`.
pub fn threads_chart(sweep: &Sweep, results: &[Timing]) -> String {
    let point = |timing: &Timing| Some(ThreadPoint { threads: timing.threads?, speedup: timing.speedup? });
    let curve = |timings: &[Timing]| {
        let label = format_size(timings[0].size as u64, &sweep.items);
        (label, timings.iter().filter_map(point).collect())
    };
    let curves: Vec<_> = results.chunk_by(|a, b| a.size == b.size).map(curve).collect();
    let cores = Machine::logical_cores();
    store::chart::threads_svg(&format!("{}, on a machine with {cores} logical cores", sweep.title), &curves)
}

/// Finds the crossover of each pair of backends that has one in `sweep`.
pub fn find_crossovers(sweep: &Sweep) -> Vec<Crossover> {
    let [serial, parallel, gpu] = Backend::ALL;
    let crossover = |(first, second)| match sweep.lead(second, &[first])? {
        Lead::From(size) => Some(Crossover { slower: first, faster: second, size: size.round() }),
        Lead::Until(size) => Some(Crossover { slower: second, faster: first, size: size.round() }),
        Lead::Never | Lead::Always(_) => None,
    };
    [(serial, parallel), (serial, gpu), (parallel, gpu)].into_iter().filter_map(crossover).collect()
}

impl Report {
    /// Formats the report for the terminal.
    pub fn describe(&self) -> String {
        let adapter = self.adapter.as_deref().unwrap_or("not used");
        let mut text = format!("{}; {} threads; GPU: {adapter}\n", self.scene, self.threads);

        text += &output::table(
            ["size", "backend", "median ms per step", "middle 80%", "set-up s", "upload s", "steps to repay", ""],
            self.results.iter().map(table_row),
        );
        if self.results.iter().any(|timing| timing.steps_to_repay.is_some()) {
            text +=
                "Steps to repay the upload, and the set-up too, against the fastest backend above it at that size.\n";
        }

        for Crossover { slower, faster, size } in &self.crossovers {
            text +=
                &format!("Crossover: {faster} overtakes {slower} at a size of about {}.\n", format_count(*size as u64));
        }
        if self.crossovers.is_empty() {
            text += "No crossover lies between these sizes.";
        }
        text
    }
}

fn table_row(timing: &Timing) -> [String; 8] {
    let steps_to_repay = match (timing.steps_to_repay, timing.steps_to_repay_setup) {
        (Some(upload), Some(with_setup)) => format!("{}; {}", format_count(upload), format_count(with_setup)),
        _ => "-".to_owned(),
    };

    let mut remarks: Vec<_> =
        timing.extras.iter().map(|(name, value)| format!("{name} {}", format_metric(value))).collect();
    if let Some((speedup, efficiency)) = timing.speedup.zip(timing.efficiency) {
        remarks.push(format!("{speedup:.2} times as fast as serial, {:.0}% of the ideal", 100.0 * efficiency));
    }
    if timing.dispatches > 0.0 {
        let dispatches = format_number(timing.dispatches);
        let moved = format_bytes(timing.bytes_moved);
        let waiting = format_number(timing.waiting_ms);
        remarks.push(format!("{dispatches} dispatches, {moved} moved, {waiting} ms waiting"));
    }

    [
        format_count(timing.size as u64),
        timing.threads.map_or(timing.backend.to_owned(), |threads| format!("{} on {threads}", timing.backend)),
        format_number(timing.ms_per_step),
        format!("{} to {}", format_number(timing.ms_low), format_number(timing.ms_high)),
        format_number(timing.setup_s),
        format_number(timing.upload_s),
        steps_to_repay,
        remarks.join(", "),
    ]
}
