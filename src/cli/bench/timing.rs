//! Times every backend at one size. All start from the same state, so that they do the same work.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::app::{time_drawing, time_steps_in_window};
use crate::benchmark::{Benchmark, Plan, Point, ThreadPoint};
use crate::cli::args::BenchArgs;
use crate::cli::{options, output};
use crate::model::{Goal, Metrics, Scene, Stages, usage};
use crate::run::{Machine, Prepared, gpu_refusal};
use crate::select::Backend;

const DEFAULT_PLAN: Plan = Plan::Measure { duration: Duration::from_secs(1), batches: 5 };
/// How many batches are timed if `--batch` is given without an end.
const BATCH_ROUNDS: usize = 21;
/// The quantiles of the drawing times that are reported: the low end of the spread, the median and the high end.
const DRAWING_QUANTILES: [f64; 3] = [0.1, 0.5, 0.9];

/// The timing of one backend at one size. The names of the fields are the keys of the JSON and the columns of the CSV.
#[derive(Default, Serialize)]
pub struct Timing {
    pub size: usize,
    /// The name of the backend, or `draw` for the timing of `--draw`.
    pub backend: &'static str,
    /// The median time of a step.
    pub ms_per_step: f64,
    /// The 10th percentile of the time of a step.
    pub ms_low: f64,
    /// The 90th percentile of the time of a step.
    pub ms_high: f64,
    /// The seconds taken to build the scene, which every backend needs.
    pub setup_s: f64,
    /// The seconds from the built scene until this backend can step.
    pub upload_s: f64,
    /// The steps after which this backend's lead over the fastest one before it has made up for its upload, if ever.
    pub steps_to_repay: Option<u64>,
    /// The steps after which this backend's lead has made up for both the set-up and its upload, if ever.
    pub steps_to_repay_setup: Option<u64>,
    /// The GPU dispatches per step.
    pub dispatches: f64,
    /// The bytes sent to the GPU and fetched from it per step.
    pub bytes_moved: f64,
    /// The part of a step in which the GPU was not computing: encoding, transfers and the round trip.
    pub waiting_ms: f64,
    /// The threads of the parallel backend.
    pub threads: Option<usize>,
    /// Serial's time per step over that of the parallel backend, where serial has been timed.
    pub speedup: Option<f64>,
    /// The speed-up over the number of threads.
    pub efficiency: Option<f64>,
    /// What only some scenes or options give: the times of a step's stages, the throughput, and the window's figure.
    #[serde(flatten)]
    pub extras: Metrics,
    /// This timing as a point of the chart. A timing of `--draw`, or of fewer than the most threads, has none.
    #[serde(skip)]
    pub point: Option<Point>,
}

/// Builds `scene`, and times each chosen backend on it. With `--draw`, the last timing is that of drawing.
pub fn time_backends(machine: &Machine, scene: Scene, args: &BenchArgs) -> Result<Vec<Timing>> {
    let started = Instant::now();
    let mut prepared = options::prepare_scene(machine, scene)?;
    let setup_s = started.elapsed().as_secs_f64();
    let size = prepared.setup.description().size;
    let backends = chosen_backends(machine, &prepared, args)?;

    // Uploads are timed before anything else, since a set-up uploads itself only once.
    let upload_times: Vec<f64> =
        backends.iter().map(|&backend| time_upload(machine, &prepared, backend)).collect::<Result<_>>()?;
    run_lead_in(machine, &mut prepared, args)?;
    let plan = choose_plan(&prepared, args)?;

    let mut timings: Vec<Timing> = Vec::new();
    for (backend, upload_s) in backends.into_iter().zip(upload_times) {
        let own_timings = match backend {
            Backend::Parallel => time_thread_counts(machine, &prepared, plan, timings.first(), args)?,
            Backend::Serial | Backend::Gpu => vec![time_steps(machine, &prepared, backend, plan, args)?],
        };
        let with_repayment = |timing: Timing| Timing {
            size,
            setup_s,
            upload_s,
            steps_to_repay: steps_to_repay(upload_s, timing.ms_per_step, &timings),
            steps_to_repay_setup: steps_to_repay(setup_s + upload_s, timing.ms_per_step, &timings),
            ..timing
        };
        let own_timings: Vec<_> = own_timings.into_iter().map(with_repayment).collect();
        timings.extend(own_timings);
    }

    if let Some(resolution) = args.draw {
        let sorted_ms = time_drawing(machine, prepared.start.clone(), resolution, args.quality)?;
        let quantile = |fraction: f64| sorted_ms[(fraction * (sorted_ms.len() - 1) as f64).round() as usize];
        let [ms_low, ms_per_step, ms_high] = DRAWING_QUANTILES.map(quantile);
        timings.push(Timing { size, backend: "draw", ms_per_step, ms_low, ms_high, ..Timing::default() });
    }
    Ok(timings)
}

/// The backends of `--backends`, or all that can run. An unavailable GPU is an error only if it was named.
fn chosen_backends(machine: &Machine, prepared: &Prepared, args: &BenchArgs) -> Result<Vec<Backend>> {
    let mut backends = Vec::from(Backend::ALL);
    backends.retain(|backend| args.backends.is_empty() || args.backends.contains(backend));

    if backends.contains(&Backend::Gpu)
        && let Some(reason) = machine.unavailable_reason(Backend::Gpu, &*prepared.setup)
    {
        if !args.backends.is_empty() {
            return Err(gpu_refusal(&reason));
        }
        output::warn(&format!("at size {} the GPU is left out: {reason}", prepared.setup.description().size));
        backends.retain(|backend| *backend != Backend::Gpu);
    }
    Ok(backends)
}

/// The seconds from the built scene until `backend` can step.
fn time_upload(machine: &Machine, prepared: &Prepared, backend: Backend) -> Result<f64> {
    let measured = Benchmark::new(machine, prepared, backend, Plan::Reach(Goal::steps(0)))?.wait()?;
    Ok(measured.ready_after.as_secs_f64())
}

/// Advances `prepared` to the state from which every backend is timed.
///
/// Step 0 would mislead, since a lattice at rest or a silent network is not typical work.
fn run_lead_in(machine: &Machine, prepared: &mut Prepared, args: &BenchArgs) -> Result<()> {
    let has_last_step = prepared.setup.description().time.last_step.is_some();
    let goal = match args.from {
        Some(time) => Goal::time(time),
        None if args.until.is_some() || has_last_step => Goal::steps(0),
        None => prepared.comparison_goal(),
    };
    let has_real_gpu =
        machine.unavailable_reason(Backend::Gpu, &*prepared.setup).is_none() && !machine.has_software_adapter();
    let backend = if has_real_gpu { Backend::Gpu } else { Backend::Parallel };

    let measured = Benchmark::new(machine, prepared, backend, Plan::Reach(goal))?.wait()?;
    let end = measured.end.context("the lead-in gave no state")?;
    prepared.start.state = end.state;
    prepared.start.scene = end.scene;
    Ok(())
}

/// Decides how long each backend is timed, from `--steps`, `--until` and `--batch`.
fn choose_plan(prepared: &Prepared, args: &BenchArgs) -> Result<Plan> {
    let start = &prepared.start.state;
    let goal = Goal { steps: args.steps.map(|steps| start.step + steps), time: args.until };
    if goal.is_reached(start.step, start.time) {
        return Err(usage("there is nothing to time; --until must be later than --from"));
    }

    if goal != Goal::default() {
        Ok(Plan::Reach(goal))
    } else if let Some(steps) = args.stepping.batch {
        Ok(Plan::Rounds { steps, rounds: BATCH_ROUNDS })
    } else {
        Ok(DEFAULT_PLAN)
    }
}

/// Times the parallel backend with each number of `--threads`, or with the machine's. If those were given and there is
/// no `serial` timing to hold them against, one is made.
fn time_thread_counts(
    machine: &Machine,
    prepared: &Prepared,
    plan: Plan,
    serial: Option<&Timing>,
    args: &BenchArgs,
) -> Result<Vec<Timing>> {
    let serial_ms = match serial {
        None if args.threads.is_empty() => None,
        None => Some(time_steps(machine, prepared, Backend::Serial, plan, args)?.ms_per_step),
        Some(serial) => Some(serial.ms_per_step),
    };

    let mut timings = Vec::new();
    for threads in BTreeSet::from_iter(args.threads.iter().copied().chain([machine.threads])) {
        let timing = time_steps(&machine.with_threads(threads)?, prepared, Backend::Parallel, plan, args)?;
        let speedup = serial_ms.map(|serial_ms| serial_ms / timing.ms_per_step);
        timings.push(Timing {
            threads: Some(threads),
            speedup,
            efficiency: speedup.map(|speedup| ThreadPoint { threads, speedup }.efficiency()),
            point: timing.point.filter(|_| threads == machine.threads),
            ..timing
        });
    }
    Ok(timings)
}

/// Times the steps of `backend`. The size, the set-up, the upload and the steps to repay are left for the caller.
fn time_steps(
    machine: &Machine,
    prepared: &Prepared,
    backend: Backend,
    plan: Plan,
    args: &BenchArgs,
) -> Result<Timing> {
    let measure = |prepared| {
        Benchmark::new(machine, prepared, backend, plan)?.with_stepping(args.stepping.stepping(), None).wait()
    };
    let measured = measure(prepared)?;
    let point = measured.point(machine, prepared, backend);
    let Point { ms_per_step, ms_low, ms_high, .. } = point;

    let cost = &prepared.setup.description().cost;
    let mut extras = Metrics::new();
    if let Some(Stages { switch, without: first_stage, rest }) = cost.stages {
        let mut first_stage_only = prepared.clone();
        first_stage_only.start.scene.set(switch, "false")?;
        let first_stage_ms = measure(&first_stage_only)?.median_ms().min(ms_per_step);
        extras.insert(format!("{first_stage}_ms"), first_stage_ms.into());
        extras.insert(format!("{rest}_ms"), (ms_per_step - first_stage_ms).into());
    }
    if let Some((amount_per_step, name)) = cost.throughput {
        extras.insert(name.to_owned(), (1e3 * amount_per_step / ms_per_step).into());
    }
    if args.window {
        let window_ms = time_steps_in_window(machine, prepared.clone(), backend, args.stepping.stepping())?;
        extras.insert("window_ms".to_owned(), window_ms.into());
    }

    let total = measured.total();
    let per_step = |sum: f64| sum / total.steps as f64;
    Ok(Timing {
        backend: backend.name(),
        ms_per_step,
        ms_low,
        ms_high,
        dispatches: per_step(total.traffic.dispatches as f64),
        bytes_moved: per_step((total.traffic.bytes_sent + total.traffic.bytes_fetched) as f64),
        waiting_ms: per_step(1e3 * total.waiting),
        extras,
        point: Some(point),
        ..Timing::default()
    })
}

/// The steps whose saving over the fastest of `rivals` adds up to `seconds`. `None` if there is no saving.
fn steps_to_repay(seconds: f64, ms_per_step: f64, rivals: &[Timing]) -> Option<u64> {
    let fastest_rival_ms = rivals.iter().map(|rival| rival.ms_per_step).reduce(f64::min)?;
    let saving_ms = fastest_rival_ms - ms_per_step;
    (saving_ms > 0.0).then(|| (1e3 * seconds / saving_ms).ceil() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upload_is_repaid_by_the_saving_over_the_fastest_rival() {
        let rivals = [9.0, 3.0].map(|ms_per_step| Timing { ms_per_step, ..Timing::default() });
        assert_eq!([1.0, 3.0, 4.0].map(|ms| steps_to_repay(0.5, ms, &rivals)), [Some(250), None, None]);
    }
}
