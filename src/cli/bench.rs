//! `tandem bench`.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;

use super::args::BenchArgs;
use super::{compare, options, output};
use crate::gpu::AdapterClass;
use crate::model::{Goal, Metrics, Scene, Stages, format_metric, format_number, usage};
use crate::runner::{Machine, Plan, Prepared, Trial};
use crate::select::{Backend, grouped};
use crate::store;

const USUAL_PLAN: Plan = Plan::Measure { duration: Duration::from_secs(1), batches: 5 };
const ROUNDS: usize = 21;
/// The default sizes, as multiples of the scene's own.
const USUAL_SIZES: [f64; 3] = [1.0 / 16.0, 1.0 / 4.0, 1.0];
/// The median, between the ends of the spread.
const QUANTILES: [f64; 3] = [0.1, 0.5, 0.9];

#[derive(Serialize)]
struct Row {
    size: usize,
    backend: &'static str,
    /// The median.
    ms_per_step: f64,
    ms_low: f64,
    ms_high: f64,
    /// The median's parts, where the scene can time them apart.
    #[serde(flatten)]
    stages: Metrics,
}

/// The size from which `faster` takes less time than `slower`, between two sizes that were timed.
#[derive(Serialize)]
struct Crossover {
    slower: &'static str,
    faster: &'static str,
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
    let scene = args.changes.scene(&args.scene)?;
    let scenes = at_each_size(&scene, args)?;
    let machine = args
        .machine
        .machine(args.backends.is_empty() || args.backends.contains(&Backend::Gpu) || args.draw.is_some())?;
    args.out.as_deref().map(store::create_folder).transpose()?;

    let mut results = Vec::new();
    for scene in scenes {
        results.extend(time_backends(&machine, options::prepared(&machine, scene)?, args)?);
    }
    if let Some(folder) = &args.out {
        let stages = results.first().into_iter().flat_map(|row| row.stages.keys().map(String::as_str));
        let header = ["size", "backend", "ms_per_step", "ms_low", "ms_high"].into_iter().chain(stages.clone());
        let rows = results.iter().map(|row| {
            let parts: Vec<_> = stages.clone().map(|stage| row.stages.get(stage).and_then(|ms| ms.as_f64())).collect();
            (row.size, row.backend, row.ms_per_step, row.ms_low, row.ms_high, parts)
        });
        store::write_whole(&folder.join("bench.csv"), |out| store::write_table(out, header, rows))?;
    }
    let adapter = machine.gpu.as_ref().ok().map(|gpu| gpu.title());
    let report =
        Report { scene: scene.name, threads: machine.threads, adapter, crossovers: crossovers(&results), results };
    output::result(json, &report, || report.describe())
}

fn at_each_size(scene: &Scene, args: &BenchArgs) -> Result<Vec<Scene>> {
    let mut sizes = match (args.sizes.is_empty(), scene.is_sized_by_input()) {
        (false, true) => return Err(usage("--sizes has no effect on an input file")),
        (false, false) => args.sizes.clone(),
        (true, false) if args.changes.size.is_none() => USUAL_SIZES
            .map(|share| ((share * scene.size as f64) as u64).max(scene.simulation.info().smallest_size))
            .into(),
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

/// Every backend starts from one state, taken after a lead-in: a lattice at rest or a silent network is not typical work.
fn time_backends(machine: &Machine, mut prepared: Prepared, args: &BenchArgs) -> Result<Vec<Row>> {
    let (size, gpu_obstacle) = (prepared.setup.outline().size, machine.obstacle(Backend::Gpu, &*prepared.setup));
    let mut backends = if args.backends.is_empty() { Backend::ALL.to_vec() } else { args.backends.clone() };
    if let Some(obstacle) = &gpu_obstacle
        && backends.contains(&Backend::Gpu)
    {
        anyhow::ensure!(args.backends.is_empty(), "the gpu backend cannot run: {obstacle}");
        output::warn(&format!("at size {size} the GPU is left out: {obstacle}"));
        backends.retain(|backend| *backend != Backend::Gpu);
    }

    let has_real_gpu =
        gpu_obstacle.is_none() && machine.gpu.as_ref().is_ok_and(|gpu| gpu.class() != AdapterClass::Software);
    let lead_in = args
        .from
        .map_or_else(|| if args.until.is_some() { Goal::steps(0) } else { compare::usual_goal(&prepared) }, Goal::time);
    let leader = if has_real_gpu { Backend::Gpu } else { Backend::Parallel };
    prepared.start.state = Trial::new(machine, &prepared, leader, Plan::Reach(lead_in))?
        .wait()?
        .state
        .context("the lead-in gave no state")?;

    let start = &prepared.start.state;
    let goal = Goal { steps: args.steps.map(|steps| start.step + steps), time: args.until };
    if goal.is_reached(start.step, start.time) {
        return Err(usage("there is nothing to time; --until must be later than --from"));
    }
    let plan = match args.batch {
        Some(steps) => Plan::Rounds { steps, rounds: ROUNDS },
        None if goal == Goal::default() => USUAL_PLAN,
        None => Plan::Reach(goal),
    };
    let time = |backend: Backend| {
        let measured = Trial::new(machine, &prepared, backend, plan)?.wait()?;
        let [ms_low, ms_per_step, ms_high] = QUANTILES.map(|share| measured.quantile_ms(share));
        let mut stages = Metrics::new();
        if let Some(Stages { switch, without, rest }) = prepared.setup.outline().stages {
            let mut reduced = prepared.clone();
            reduced.start.scene.set(switch, "false")?;
            let first = Trial::new(machine, &reduced, backend, plan)?.wait()?.median_ms().min(ms_per_step);
            stages.extend(
                [(without, first), (rest, ms_per_step - first)].map(|(name, ms)| (format!("{name}_ms"), ms.into())),
            );
        }
        Ok(Row { size, backend: backend.name(), ms_per_step, ms_low, ms_high, stages })
    };
    let mut rows: Vec<Row> = backends.into_iter().map(time).collect::<Result<_>>()?;
    if let Some(resolution) = args.draw {
        let times = crate::app::time_drawing(machine, prepared.start.clone(), resolution)?;
        let [ms_low, ms_per_step, ms_high] =
            QUANTILES.map(|share| times[(share * (times.len() - 1) as f64).round() as usize]);
        rows.push(Row { size, backend: "draw", ms_per_step, ms_low, ms_high, stages: Metrics::new() });
    }
    Ok(rows)
}

/// For each pair of backends, the last size at which their order changes, interpolated on log-log axes.
fn crossovers(results: &[Row]) -> Vec<Crossover> {
    let [serial, parallel, gpu] = Backend::ALL.map(Backend::name);
    let crossing = |(first, second): (&'static str, &'static str)| {
        let log_ratio = |row: &Row| {
            let other = results.iter().find(|other| other.size == row.size && other.backend == second)?;
            Some(((row.size as f64).ln(), (row.ms_per_step / other.ms_per_step).ln()))
        };
        let ratios: Vec<_> = results.iter().filter(|row| row.backend == first).filter_map(log_ratio).collect();
        let &[(small, before), (large, after)] =
            ratios.array_windows().rfind(|[before, after]| (before.1 > 0.0) != (after.1 > 0.0))?;
        let (slower, faster) = if after > 0.0 { (first, second) } else { (second, first) };
        Some(Crossover { slower, faster, size: (small + (large - small) * before / (before - after)).exp().round() })
    };
    [(serial, parallel), (serial, gpu), (parallel, gpu)].into_iter().filter_map(crossing).collect()
}

impl Report {
    fn describe(&self) -> String {
        let row = |row: &Row| {
            let spread = format!("{} to {}", format_number(row.ms_low), format_number(row.ms_high));
            let stages: Vec<_> = row
                .stages
                .iter()
                .map(|(name, ms)| format!("{} {}", name.trim_end_matches("_ms"), format_metric(ms)))
                .collect();
            [
                grouped(row.size as u64),
                row.backend.to_owned(),
                format_number(row.ms_per_step),
                spread,
                stages.join(", "),
            ]
        };
        let mut text = format!(
            "{}; {} threads; GPU: {}\n",
            self.scene,
            self.threads,
            self.adapter.as_deref().unwrap_or("not used")
        );
        text += &output::table(
            ["size", "backend", "median ms per step", "middle 80% of steps", ""],
            self.results.iter().map(row),
        );
        for Crossover { slower, faster, size } in &self.crossovers {
            text += &format!("Crossover: {faster} overtakes {slower} at a size of about {}.\n", grouped(*size as u64));
        }
        if self.crossovers.is_empty() {
            text += "No crossover lies between these sizes.";
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linear_cost_crosses_a_flat_one_where_they_are_equal() {
        let row = |size, backend, ms_per_step| Row {
            size,
            backend,
            ms_per_step,
            ms_low: 0.0,
            ms_high: 0.0,
            stages: Metrics::new(),
        };
        let rows = [100, 1000, 10_000].map(|size| [row(size, "serial", size as f64 / 1000.0), row(size, "gpu", 2.5)]);
        let found = crossovers(rows.as_flattened());
        assert_eq!(
            found.iter().map(|found| (found.slower, found.faster, found.size)).collect::<Vec<_>>(),
            [("serial", "gpu", 2500.0)]
        );
    }
}
