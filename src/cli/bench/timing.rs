//! Timing every backend at one size.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::app::{time_drawing, time_in_window};
use crate::benchmark::{Benchmark, Plan, Point};
use crate::cli::args::BenchArgs;
use crate::cli::{options, output};
use crate::model::{Goal, Metrics, Scene, Stages, usage};
use crate::run::{Machine, Prepared, gpu_refusal};
use crate::select::Backend;

const USUAL_PLAN: Plan = Plan::Measure { duration: Duration::from_secs(1), batches: 5 };
const ROUNDS: usize = 21;
/// The low end of the spread, the median and the high end.
const QUANTILES: [f64; 3] = [0.1, 0.5, 0.9];

#[derive(Default, Serialize)]
pub struct Row {
    pub size: usize,
    pub backend: &'static str,
    /// The median.
    pub ms_per_step: f64,
    pub ms_low: f64,
    pub ms_high: f64,
    /// Building the scene, which every backend needs.
    pub setup_s: f64,
    /// From there until this backend can step.
    pub upload_s: f64,
    /// The steps after which it has made up for that on the fastest backend before it, if it ever does.
    pub steps_to_repay: Option<u64>,
    /// The same for the set-up too.
    pub steps_to_repay_setup: Option<u64>,
    /// Of a step.
    pub dispatches: f64,
    pub bytes_moved: f64,
    pub waiting_ms: f64,
    /// What only some scenes or options give: the median's parts, the throughput, and the window's figure.
    #[serde(flatten)]
    pub extras: Metrics,
    #[serde(skip)]
    pub point: Option<Point>,
}

fn chosen_backends(machine: &Machine, prepared: &Prepared, args: &BenchArgs) -> Result<Vec<Backend>> {
    let mut backends = Vec::from(Backend::ALL);
    backends.retain(|backend| args.backends.is_empty() || args.backends.contains(backend));
    if let Some(obstacle) =
        machine.unavailable_reason(Backend::Gpu, &*prepared.setup).filter(|_| backends.contains(&Backend::Gpu))
    {
        if !args.backends.is_empty() {
            return Err(gpu_refusal(&obstacle));
        }
        output::warn(&format!("at size {} the GPU is left out: {obstacle}", prepared.setup.description().size));
        backends.retain(|backend| *backend != Backend::Gpu);
    }
    Ok(backends)
}

/// Every backend starts from one state, taken after a lead-in: a lattice at rest or a silent network is not typical work.
fn lead_in(machine: &Machine, prepared: &mut Prepared, args: &BenchArgs) -> Result<Plan> {
    let has_real_gpu =
        machine.unavailable_reason(Backend::Gpu, &*prepared.setup).is_none() && !machine.has_software_adapter();
    let is_a_problem = prepared.setup.description().time.last_step.is_some();
    let usual = if args.until.is_some() || is_a_problem { Goal::steps(0) } else { prepared.comparison_goal() };
    let leader = if has_real_gpu { Backend::Gpu } else { Backend::Parallel };
    let led = Benchmark::new(machine, prepared, leader, Plan::Reach(args.from.map_or(usual, Goal::time)))?.wait()?;
    let end = led.end.context("the lead-in gave no state")?;
    prepared.start.state = end.state;
    prepared.start.scene = end.scene;

    let start = &prepared.start.state;
    let goal = Goal { steps: args.steps.map(|steps| start.step + steps), time: args.until };
    if goal.is_reached(start.step, start.time) {
        return Err(usage("there is nothing to time; --until must be later than --from"));
    }
    Ok(match args.stepping.batch {
        _ if goal != Goal::default() => Plan::Reach(goal),
        Some(steps) => Plan::Rounds { steps, rounds: ROUNDS },
        None => USUAL_PLAN,
    })
}

fn time_backend(machine: &Machine, prepared: &Prepared, backend: Backend, plan: Plan, args: &BenchArgs) -> Result<Row> {
    let measure = |prepared| {
        Benchmark::new(machine, prepared, backend, plan)?.with_stepping(args.stepping.stepping(), None).wait()
    };
    let (measured, description) = (measure(prepared)?, prepared.setup.description());
    let (point, total, mut extras) = (measured.point(machine, prepared, backend), measured.total(), Metrics::new());
    let Point { ms_per_step, ms_low, ms_high, .. } = point;
    if let Some(Stages { switch, without, rest }) = description.cost.stages {
        let mut reduced = prepared.clone();
        reduced.start.scene.set(switch, "false")?;
        let first = measure(&reduced)?.median_ms().min(ms_per_step);
        extras.extend(
            [(without, first), (rest, ms_per_step - first)].map(|(name, ms)| (format!("{name}_ms"), ms.into())),
        );
    }
    extras.extend(
        description.cost.throughput.map(|(amount, name)| (name.to_owned(), (1e3 * amount / ms_per_step).into())),
    );
    if args.window {
        let shown = time_in_window(machine, prepared.clone(), backend, args.stepping.stepping())?;
        extras.insert("window_ms".to_owned(), shown.into());
    }
    let per_step = |all: f64| all / total.steps as f64;
    Ok(Row {
        backend: backend.name(),
        ms_per_step,
        ms_low,
        ms_high,
        dispatches: per_step(total.traffic.dispatches as f64),
        bytes_moved: per_step((total.traffic.bytes_sent + total.traffic.bytes_fetched) as f64),
        waiting_ms: per_step(1e3 * total.waiting),
        extras,
        point: Some(point),
        ..Row::default()
    })
}

/// The steps whose saving over the fastest of `rivals` adds up to `seconds`.
fn steps_to_repay(seconds: f64, ms_per_step: f64, rivals: &[Row]) -> Option<u64> {
    let saving_ms = rivals.iter().map(|rival| rival.ms_per_step).reduce(f64::min)? - ms_per_step;
    (saving_ms > 0.0).then(|| (1e3 * seconds / saving_ms).ceil() as u64)
}

pub fn time_backends(machine: &Machine, scene: Scene, args: &BenchArgs) -> Result<Vec<Row>> {
    let started = Instant::now();
    let mut prepared = options::prepared(machine, scene)?;
    let (setup_s, size) = (started.elapsed().as_secs_f64(), prepared.setup.description().size);
    let backends = chosen_backends(machine, &prepared, args)?;
    // Before anything else, since a set-up uploads itself only once.
    let upload = |&backend: &Backend| {
        let ready = Benchmark::new(machine, &prepared, backend, Plan::Reach(Goal::steps(0)))?.wait()?;
        Ok(ready.ready_after.as_secs_f64())
    };
    let uploads: Vec<f64> = backends.iter().map(upload).collect::<Result<_>>()?;
    let (plan, mut rows) = (lead_in(machine, &mut prepared, args)?, Vec::new());
    for (backend, upload_s) in backends.into_iter().zip(uploads) {
        let row = time_backend(machine, &prepared, backend, plan, args)?;
        let [steps_to_repay, steps_to_repay_setup] =
            [upload_s, setup_s + upload_s].map(|seconds| steps_to_repay(seconds, row.ms_per_step, &rows));
        rows.push(Row { size, setup_s, upload_s, steps_to_repay, steps_to_repay_setup, ..row });
    }
    if let Some(resolution) = args.draw {
        let times = time_drawing(machine, prepared.start.clone(), resolution)?;
        let [ms_low, ms_per_step, ms_high] =
            QUANTILES.map(|share| times[(share * (times.len() - 1) as f64).round() as usize]);
        rows.push(Row { size, backend: "draw", ms_per_step, ms_low, ms_high, ..Row::default() });
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upload_is_repaid_by_the_saving_over_the_fastest_rival() {
        let rivals = [9.0, 3.0].map(|ms_per_step| Row { ms_per_step, ..Row::default() });
        assert_eq!([1.0, 3.0, 4.0].map(|ms| steps_to_repay(0.5, ms, &rivals)), [Some(250), None, None]);
    }
}
