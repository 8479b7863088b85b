//! Builds the built-in tour from this machine's size sweeps.
//!
//! Each backend gets a stop at the scene and size where it did best, and the rules get one where they did worst. The
//! captions quote the measured times, so that what they claim is true of this machine.

use anyhow::{Context, Result};

use crate::benchmark::{Hardware, Point, Sweep};
use crate::model::{Scene, Tour, TourStop, format_number};
use crate::select::Backend::{self, Gpu, Parallel, Serial};
use crate::select::{Policy, format_count};

/// A stop has at most this many times the size that the window would give its scene.
const MAX_SIZE_FACTOR: f64 = 2.1;
/// A backend that takes longer over a step is not worth watching.
const MAX_STEP_MS: f64 = 60.0;
/// A backend counts as a clear winner if it is at least this many times as fast.
const CLEAR_SPEEDUP: f64 = 1.15;

/// The timings of one scene at one size.
#[derive(Clone, Copy)]
struct Comparison<'a> {
    scene: &'a Scene,
    /// One point for each backend that was timed. Never empty.
    points: &'a [Point],
}

impl Comparison<'_> {
    fn size(&self) -> u64 {
        self.points[0].size
    }

    /// The backend that the rules choose with their default thresholds.
    fn chosen_by_rules(&self) -> Option<Backend> {
        self.points[0].by_rules
    }

    fn ms_per_step(&self, backend: Backend) -> Option<f64> {
        self.points.iter().find(|point| point.backend == backend).map(|point| point.ms_per_step)
    }

    /// The fastest of the given backends, and its milliseconds per step.
    fn fastest(&self, among: &[Backend]) -> Option<(Backend, f64)> {
        among
            .iter()
            .filter_map(|&backend| Some((backend, self.ms_per_step(backend)?)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// How many times faster `backend` is than the fastest of `rivals`. `None` if it is too slow to watch.
    fn speedup(&self, backend: Backend, rivals: &[Backend]) -> Option<f64> {
        let (_, rival_ms) = self.fastest(rivals)?;
        let own_ms = self.ms_per_step(backend)?;
        (own_ms < MAX_STEP_MS).then(|| rival_ms / own_ms)
    }

    /// A stop that runs this scene and size under `policy`. Its caption is `claim`, followed by each backend's time.
    fn make_stop(&self, policy: Policy, claim: &str) -> Result<TourStop> {
        let size = self.size();
        let mut scene = self.scene.clone();
        scene.resize(size)?;
        scene.policy = policy;
        scene.loops = true;

        let times: Vec<_> = self
            .points
            .iter()
            .map(|point| format!("{} {}", point.backend.label(), format_number(point.ms_per_step)))
            .collect();
        let caption = format!(
            "{claim} Milliseconds a step for {} {}: {}.",
            format_count(size),
            scene.simulation.info().items,
            times.join(", ")
        );
        Ok(TourStop::new(scene, caption))
    }
}

/// The comparison with the highest score, and that score.
fn highest_scoring<'a>(
    comparisons: &[Comparison<'a>],
    score: impl Fn(&Comparison) -> Option<f64>,
) -> Option<(Comparison<'a>, f64)> {
    comparisons
        .iter()
        .filter_map(|comparison| Some((*comparison, score(comparison)?)))
        .max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The stop where one thread does best against the other backends.
fn serial_stop(comparisons: &[Comparison]) -> Option<Result<TourStop>> {
    let (comparison, speedup) =
        highest_scoring(comparisons, |comparison| comparison.speedup(Serial, &[Parallel, Gpu]))?;
    let claim = match speedup {
        CLEAR_SPEEDUP.. => "On small work one thread wins: sharing it out costs more than it saves.",
        _ if speedup > 1.0 / CLEAR_SPEEDUP => {
            "On small work nothing beats one thread: sharing it out costs what it saves."
        }
        _ => "One thread does not win here, not even on the smallest work that was tried.",
    };
    Some(comparison.make_stop(Policy::Fixed(Serial), claim))
}

/// The stop with the most work where threads clearly beat both rivals, or else their best against one thread.
fn parallel_stop(comparisons: &[Comparison], threads: usize) -> Option<Result<TourStop>> {
    let speedup_over_both = |comparison: &Comparison| comparison.speedup(Parallel, &[Serial, Gpu]);
    let work_if_clear_win = |comparison: &Comparison| {
        if speedup_over_both(comparison)? >= CLEAR_SPEEDUP { comparison.ms_per_step(Serial) } else { None }
    };
    let clear_win = highest_scoring(comparisons, work_if_clear_win);
    let (comparison, speedup) = match clear_win {
        Some((comparison, _)) => (comparison, speedup_over_both(&comparison)?),
        None => highest_scoring(comparisons, |comparison| comparison.speedup(Parallel, &[Serial]))?,
    };

    let claim = match clear_win {
        Some(_) => format!("Where a step is worth sharing out, {threads} threads win: by {speedup:.1} times here."),
        None if speedup >= CLEAR_SPEEDUP => {
            format!(
                "{threads} threads beat one by {speedup:.1} times, but do not clearly beat the GPU at the sizes tried."
            )
        }
        None => "Threads gain nothing here.".to_owned(),
    };
    Some(comparison.make_stop(Policy::Fixed(Parallel), &claim))
}

/// The stop where the GPU does best against the CPU.
fn gpu_stop(comparisons: &[Comparison], is_software: bool) -> Option<Result<TourStop>> {
    let (comparison, speedup) =
        highest_scoring(comparisons, |comparison| comparison.speedup(Gpu, &[Serial, Parallel]))?;
    let claim = match (speedup > 1.0, is_software) {
        (true, _) => format!(
            "The GPU wins where there is enough work to fill it: {speedup:.1} times over the best that the CPU can do."
        ),
        (false, true) => {
            format!("The GPU does not win here: it is software. At best it is {:.1} times slower.", 1.0 / speedup)
        }
        (false, false) => {
            format!("The GPU does not win at the sizes tried. At best it is {:.1} times slower.", 1.0 / speedup)
        }
    };
    Some(comparison.make_stop(Policy::Fixed(Gpu), &claim))
}

/// The stop where the fixed thresholds choose worst.
fn rules_stop(comparisons: &[Comparison], is_software: bool) -> Option<Result<TourStop>> {
    // Auto leaves a software adapter alone too.
    let allowed = Backend::with_gpu_if(!is_software);
    let missed_speedup =
        |comparison: &Comparison| comparison.speedup(comparison.chosen_by_rules()?, allowed).map(f64::recip);
    let (comparison, speedup) = highest_scoring(comparisons, missed_speedup)?;

    let chosen = comparison.chosen_by_rules()?.label();
    let (fastest, _) = comparison.fastest(allowed)?;
    let fastest = fastest.label();
    let claim = match speedup {
        CLEAR_SPEEDUP.. => format!(
            "Fixed thresholds come from other machines. Here they choose {chosen}, \
             but {fastest} is {speedup:.1} times as fast; press A for Auto."
        ),
        _ => format!(
            "Fixed thresholds come from other machines, but happen to suit this one: they lose {:.0}% at worst.",
            100.0 * (speedup - 1.0).max(0.0)
        ),
    };
    Some(comparison.make_stop(Policy::Rules, &claim))
}

/// The closing stop, which says whether the backends' answers agree, and compares them live on `scene`.
fn agreement_stop(scene: &Scene, sweeps: &[&Sweep]) -> TourStop {
    let difference =
        |sweep: &&Sweep| Some(format!("{} {}", sweep.title.to_lowercase(), format_number(sweep.max_difference?)));
    let differences: Vec<String> = sweeps.iter().filter_map(difference).collect();
    // The minimum is false if any sweep disagrees, and absent if none was checked.
    let claim = match sweeps.iter().filter_map(|sweep| sweep.agrees()).min() {
        Some(true) => "And the answers agree.",
        Some(false) => "But the answers do not agree here, so the GPU cannot be trusted.",
        None => return TourStop { compares: true, ..TourStop::new(scene.clone(), "Do the answers agree?".to_owned()) },
    };
    let caption = format!(
        "{claim} The largest difference from one thread, as a share of a field's range: {}.",
        differences.join(", ")
    );
    TourStop { compares: true, ..TourStop::new(scene.clone(), caption) }
}

fn opening_stop(scene: &Scene, hardware: &Hardware) -> TourStop {
    // An adapter's title has details in parentheses after its name.
    let adapter = hardware.adapter.as_deref().and_then(|title| title.split(" (").next()).unwrap_or("no GPU");
    let remark = if hardware.is_software { ", a GPU in software" } else { "" };
    let caption = format!(
        "One simulation, three ways to run it: one thread, {} threads, or {adapter}{remark}. Which is worth it on this machine?",
        hardware.threads
    );
    TourStop::new(scene.clone(), caption)
}

/// Builds the tour from the `sweeps` of `scenes`, which must have the sizes that the window gives them.
///
/// The first scene opens and closes the tour. A stop for which there are no measurements is left out.
pub fn build_tour(scenes: &[Scene], sweeps: &[Sweep], hardware: &Hardware) -> Result<Tour> {
    let mut toured_sweeps = Vec::new();
    let mut comparisons = Vec::new();
    for scene in scenes {
        let Some(sweep) = sweeps.iter().find(|sweep| sweep.scene == scene.name) else { continue };
        toured_sweeps.push(sweep);
        for points in sweep.points.chunk_by(|a, b| a.size == b.size) {
            let comparison = Comparison { scene, points };
            if comparison.size() as f64 <= MAX_SIZE_FACTOR * scene.size as f64 {
                comparisons.push(comparison);
            }
        }
    }

    let first_scene = scenes.first().context("there is no scene to tour")?;
    let measured_stops = [
        serial_stop(&comparisons),
        parallel_stop(&comparisons, hardware.threads),
        gpu_stop(&comparisons, hardware.is_software),
        rules_stop(&comparisons, hardware.is_software),
    ];
    let mut stops = vec![opening_stop(first_scene, hardware)];
    for stop in measured_stops.into_iter().flatten() {
        stops.push(stop?);
    }
    stops.push(agreement_stop(first_scene, &toured_sweeps));
    Ok(Tour { stops, loops: false })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sims::SIMULATIONS;

    /// The stops of a tour from invented timings, in which a step on the GPU takes `gpu_ms` at any size.
    ///
    /// One thread takes 1 ms for a thousand vertices, and four take a quarter of that and 0.5 ms. Rules choose threads.
    fn stops_with_gpu_time(gpu_ms: f64) -> Vec<TourStop> {
        let points_at = |size: u64| {
            let point = move |(backend, ms_per_step)| Point {
                size,
                backend,
                ms_per_step,
                ms_low: 0.0,
                ms_high: 0.0,
                live_steps: 1.0,
                by_rules: Some(Parallel),
                situation: None,
            };
            Backend::ALL.into_iter().zip([size as f64 / 1e3, size as f64 / 4e3 + 0.5, gpu_ms]).map(point)
        };
        let points = [250, 4000, 38_000, 1_000_000].into_iter().flat_map(points_at).collect();
        let sweep = Sweep {
            scene: "heat".to_owned(),
            title: "Heat".to_owned(),
            points,
            max_difference: Some(2e-7),
            ..Sweep::default()
        };
        let tour =
            build_tour(&[Scene::built_in("heat", SIMULATIONS).unwrap()], &[sweep], &Hardware::new(4, None)).unwrap();
        tour.stops
    }

    #[test]
    fn each_stop_is_where_its_claim_was_measured() {
        let stops = stops_with_gpu_time(2.0);
        let settings: Vec<_> = stops[1..5].iter().map(|stop| (stop.scene.size, stop.scene.policy.name())).collect();
        assert_eq!(settings, [(250, "serial"), (4000, "parallel"), (38_000, "gpu"), (38_000, "rules")]);
        assert!(stops[3].caption.ends_with(
            "5.0 times over the best that the CPU can do. Milliseconds a step for 38,000 \
         vertices: Serial 38.0, Parallel 10.0, GPU 2.00."
        ));
        assert!(stops[4].caption.contains("they choose Parallel, but GPU is 5.0 times as fast"));
        assert!(stops[5].caption.ends_with("heat 2.00e-7."));
    }

    #[test]
    fn the_caption_says_so_when_the_gpu_loses() {
        assert!(
            stops_with_gpu_time(50.0)[3]
                .caption
                .starts_with("The GPU does not win at the sizes tried. At best it is 5.0 times slower.")
        );
    }
}
