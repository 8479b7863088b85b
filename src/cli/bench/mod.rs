//! `tandem bench`.

mod regret;
mod timing;

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use self::timing::{Row, time_backends};
use super::args::BenchArgs;
use super::output;
use super::output_file::OutputFile;
use crate::benchmark::{Lead, ParityCheck, Sweep};
use crate::memory::format_bytes;
use crate::model::{Metrics, Scene, format_metric, format_number, usage};
use crate::select::{Backend, format_count};
use crate::store;

/// The default sizes, as multiples of the scene's own.
const USUAL_SIZES: [f64; 3] = [1.0 / 16.0, 1.0 / 4.0, 1.0];

/// The size from which `faster` takes less time than `slower`, between two sizes that were timed.
#[derive(Serialize)]
struct Crossover {
    slower: Backend,
    faster: Backend,
    size: f64,
}

#[derive(Serialize)]
struct Report {
    scene: String,
    threads: usize,
    adapter: Option<String>,
    results: Vec<Row>,
    crossovers: Vec<Crossover>,
}

pub fn execute(args: &BenchArgs, json: bool) -> Result<()> {
    if args.seconds.is_some() && !args.regret {
        return Err(usage("--seconds goes with --regret; use --steps to set how long a backend is timed"));
    }
    let Some(what) = &args.scene else {
        let each =
            |(name, sizes): (&str, [u64; 3])| at_each_size(&args.changes.scene(Path::new(name))?, Some(sizes), args);
        return regret::execute(
            regret::USUAL_SCRIPT.map(each).into_iter().collect::<Result<Vec<_>>>()?.concat(),
            args,
            json,
        );
    };
    let scene = args.changes.scene(what)?;
    let scenes = at_each_size(&scene, None, args)?;
    if args.regret {
        return regret::execute(scenes, args, json);
    }
    let times_gpu = args.backends.is_empty() || args.backends.contains(&Backend::Gpu);
    let machine = args.machine.machine(times_gpu || args.draw.is_some() || args.window)?;
    let table_file = OutputFile::in_folder(args.out.as_deref(), "bench.csv", &args.overwrite)?;
    let chart_file = OutputFile::in_folder(args.out.as_deref(), "bench.svg", &args.overwrite)?;
    let mut files = table_file.zip(chart_file);
    if times_gpu && machine.gpu.is_ok() {
        // A small case compiles the shaders, which is no part of any size's upload.
        ParityCheck::new(&machine, &scenes[scenes.len() - 1], &[Backend::Gpu]).wait();
    }

    let mut results = Vec::new();
    let mut sweep = Sweep { title: scene.title, items: scene.simulation.info().items.to_owned(), ..Sweep::default() };
    for scene in scenes {
        let rows = time_backends(&machine, scene, args)?;
        // Two sizes that were asked for can give the same size.
        results.retain(|earlier: &Row| rows.iter().all(|row| row.size != earlier.size));
        results.extend(rows);
        sweep.points = results.iter().filter_map(|row| row.point).collect();
        if let Some((table_file, chart_file)) = &mut files {
            table_file.write(|out| write_table(out, &results))?;
            chart_file.write(|out| Ok(out.write_all(store::chart::svg(&sweep, None).as_bytes())?))?;
        }
    }
    let adapter = machine.gpu.as_ref().ok().map(|gpu| gpu.title());
    let report =
        Report { scene: scene.name, threads: machine.threads, adapter, crossovers: crossovers(&sweep), results };
    output::result(json, &report, || report.describe())
}

fn at_each_size(scene: &Scene, usual: Option<[u64; 3]>, args: &BenchArgs) -> Result<Vec<Scene>> {
    let share_of_own = |share: f64| ((share * scene.size as f64) as u64).max(scene.simulation.info().min_size);
    let mut sizes = match (args.sizes.is_empty(), scene.size_override()) {
        (false, Some(what)) => return Err(usage(format!("--sizes has no effect on {what}"))),
        (false, None) => args.sizes.clone(),
        (true, None) if args.changes.size.is_none() => usual.unwrap_or(USUAL_SIZES.map(share_of_own)).into(),
        (true, _) => vec![scene.size],
    };
    sizes.sort_unstable();
    sizes.dedup();
    let resized = |size| {
        let mut scene = scene.clone();
        scene.resize(size).map(|()| scene)
    };
    sizes.into_iter().map(resized).collect()
}

/// The table has the columns of the JSON.
fn write_table(out: &mut dyn Write, results: &[Row]) -> Result<()> {
    let rows: Vec<Metrics> = serde_json::from_value(serde_json::to_value(results)?)?;
    let header = rows.first().into_iter().flat_map(|row| row.keys().map(String::as_str));
    let cells = rows.iter().map(|row| header.clone().map(|column| row.get(column)).collect::<Vec<_>>());
    store::write_table(out, header.clone(), cells)
}

fn crossovers(sweep: &Sweep) -> Vec<Crossover> {
    let [serial, parallel, gpu] = Backend::ALL;
    let crossing = |(first, second)| match sweep.lead(second, &[first])? {
        Lead::From(size) => Some(Crossover { slower: first, faster: second, size: size.round() }),
        Lead::Until(size) => Some(Crossover { slower: second, faster: first, size: size.round() }),
        Lead::Never | Lead::Always(_) => None,
    };
    [(serial, parallel), (serial, gpu), (parallel, gpu)].into_iter().filter_map(crossing).collect()
}

impl Report {
    fn describe(&self) -> String {
        let cells = |row: &Row| {
            let mut remarks: Vec<_> =
                row.extras.iter().map(|(name, value)| format!("{name} {}", format_metric(value))).collect();
            if row.dispatches > 0.0 {
                let [dispatches, waiting] = [row.dispatches, row.waiting_ms].map(format_number);
                remarks.push(format!(
                    "{dispatches} dispatches, {} moved, {waiting} ms waiting",
                    format_bytes(row.bytes_moved)
                ));
            }
            [
                format_count(row.size as u64),
                row.backend.to_owned(),
                format_number(row.ms_per_step),
                format!("{} to {}", format_number(row.ms_low), format_number(row.ms_high)),
                format_number(row.setup_s),
                format_number(row.upload_s),
                row.steps_to_repay.zip(row.steps_to_repay_setup).map_or("-".to_owned(), |(upload, both)| {
                    format!("{}; {}", format_count(upload), format_count(both))
                }),
                remarks.join(", "),
            ]
        };
        let mut text = format!(
            "{}; {} threads; GPU: {}\n",
            self.scene,
            self.threads,
            self.adapter.as_deref().unwrap_or("not used")
        );
        text += &output::table(
            ["size", "backend", "median ms per step", "middle 80%", "set-up s", "upload s", "steps to repay", ""],
            self.results.iter().map(cells),
        );
        if self.results.iter().any(|row| row.steps_to_repay.is_some()) {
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
