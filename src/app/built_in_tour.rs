//! Builds the built-in tour, a talk of five minutes, from this machine's size sweeps.
//!
//! Each backend gets a race at the scene and size where it did best, and the rules get one where they did worst. The
//! captions follow the measurements, so that what they claim is true of this machine, and the races give live figures.

use anyhow::Result;

use crate::benchmark::{Hardware, Point, Sweep};
use crate::model::{CameraPose, CueAction, RaceSettings, Scene, Tour, TourStop};
use crate::race::format_ratio;
use crate::select::Backend::{self, Gpu, Parallel, Serial};
use crate::select::Policy;
use crate::sims::toured_scenes;

const WATER: &str = "dam-break";
const NETWORK: &str = "brunel";
/// A scene with the parameter `data`, which says whether the GPU is sent its data at every step.
const STREAMED_WORK: &str = "vector";
/// A stop has at most this many times the size that the window would give its scene.
const MAX_SIZE_FACTOR: f64 = 2.1;
/// A backend that takes longer over a step is not worth watching.
const MAX_STEP_MS: f64 = 60.0;
/// Lanes that are kept level all wait for the slowest, so its step must take less than this.
const MAX_LEVEL_STEP_MS: f64 = 4.0;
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

    /// A stop that runs this scene and size under `policy`, for so many `seconds`.
    fn stop(&self, policy: Policy, caption: String, seconds: f64) -> Result<TourStop> {
        let mut scene = self.scene.clone();
        scene.resize(self.size())?;
        scene.policy = policy;
        Ok(looping_stop(scene, caption, seconds))
    }

    /// A stop that races the backends on this scene and size.
    fn race(&self, caption: String, seconds: f64) -> Result<TourStop> {
        Ok(self.stop(Policy::Auto, caption, seconds)?.with_cue(0.0, race(false)))
    }
}

fn looping_stop(mut scene: Scene, caption: String, seconds: f64) -> TourStop {
    scene.loops = true;
    TourStop { seconds, ..TourStop::new(scene, caption) }
}

fn race(same_step: bool) -> CueAction {
    let mut settings = RaceSettings::default();
    settings.same_step = same_step;
    CueAction::Race(Some(settings))
}

fn caption(text: &str) -> CueAction {
    CueAction::Caption(text.to_owned())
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

/// The stop that names the three backends, and switches among them in mid-run.
fn opening_stop(scene: &Scene, hardware: &Hardware) -> TourStop {
    // An adapter's title has details in parentheses after its name.
    let adapter = hardware.adapter.as_deref().and_then(|title| title.split(" (").next()).unwrap_or("no GPU");
    let remark = if hardware.is_software { ", which is only a GPU in software" } else { "" };
    let mut scene = scene.clone();
    scene.policy = Policy::Fixed(Serial);
    let pose = CameraPose { yaw: -scene.camera.yaw, ..scene.camera };

    looping_stop(scene, "One simulation, and three ways to run it. This is one thread of the CPU.".to_owned(), 30.0)
        .with_cue(7.0, CueAction::Caption(format!("The same water, now on all {} threads.", hardware.threads)))
        .with_cue(7.0, CueAction::Backend(Policy::Fixed(Parallel)))
        .with_cue(14.0, CueAction::Caption(format!("And now on {adapter}{remark}.")))
        .with_cue(14.0, CueAction::Backend(Policy::Fixed(Gpu)))
        .with_cue(14.0, CueAction::Camera { pose, seconds: 14.0 })
        .with_cue(
            22.0,
            caption("Which is worth it on this machine? Next they race, each with the same time to compute."),
        )
}

/// The race in which one thread does best against the other backends.
fn serial_stop(comparisons: &[Comparison]) -> Option<Result<TourStop>> {
    let (comparison, speedup) =
        highest_scoring(comparisons, |comparison| comparison.speedup(Serial, &[Parallel, Gpu]))?;
    let claim = match speedup {
        CLEAR_SPEEDUP.. => "On small work one thread wins: sharing it out costs more than it saves.",
        _ if speedup > 1.0 / CLEAR_SPEEDUP => {
            "On small work nothing clearly beats one thread: sharing it out costs what it saves."
        }
        _ => "One thread does not win on this machine, not even on the smallest work that was tried.",
    };
    Some(comparison.race(claim.to_owned(), 25.0))
}

/// The race with the most work where threads clearly beat both rivals, or else their best against one thread.
fn parallel_stop(comparisons: &[Comparison], threads: usize) -> Option<Result<TourStop>> {
    let work_if_clear_win = |comparison: &Comparison| {
        let is_clear_win = comparison.speedup(Parallel, &[Serial, Gpu])? >= CLEAR_SPEEDUP;
        if is_clear_win { comparison.ms_per_step(Serial) } else { None }
    };
    let (comparison, claim) = match highest_scoring(comparisons, work_if_clear_win) {
        Some((comparison, _)) => (comparison, format!("Where a step is worth sharing out, {threads} threads win.")),
        None => match highest_scoring(comparisons, |comparison| comparison.speedup(Parallel, &[Serial]))? {
            (comparison, CLEAR_SPEEDUP..) => (
                comparison,
                format!("{threads} threads beat one, but at no size that was tried do they clearly beat this GPU."),
            ),
            (comparison, _) => (comparison, "Threads gain nothing on this machine.".to_owned()),
        },
    };

    let why = "Ideally, twice the threads would give twice the speed. This is what they give here.";
    Some(comparison.race(claim, 40.0).map(|stop| stop.with_cue(20.0, caption(why)).with_cue(20.0, CueAction::Why)))
}

/// The race in which the GPU does best against the CPU.
fn gpu_stop(comparisons: &[Comparison], is_software: bool) -> Option<Result<TourStop>> {
    let (comparison, speedup) =
        highest_scoring(comparisons, |comparison| comparison.speedup(Gpu, &[Serial, Parallel]))?;
    let claim = match (speedup > 1.0, is_software) {
        (true, _) => "The GPU wins where there is enough work to fill it.",
        (false, true) => "The GPU does not win on this machine, since it is only software. This is its best race.",
        (false, false) => "The GPU does not win at the sizes that were tried. This is its best race.",
    };
    Some(comparison.race(claim.to_owned(), 35.0))
}

/// The race that grows through the sizes of one scene, and ends with its crossover chart. The scene is the first whose
/// winner changes most often.
fn crossover_stop(comparisons: &[Comparison]) -> Option<Result<TourStop>> {
    let winner = |comparison: &Comparison| comparison.fastest(&Backend::ALL).map(|(backend, _)| backend);
    let changes_of_winner = |sizes: &&[Comparison]| sizes.chunk_by(|a, b| winner(a) == winner(b)).count();
    let sizes = comparisons.chunk_by(|a, b| a.scene.name == b.scene.name).rev().max_by_key(changes_of_winner)?;

    let claim = if changes_of_winner(&sizes) > 1 {
        "The winner depends on the size. Watch it change as the work grows."
    } else {
        "The lead depends on the size. Watch it as the work grows."
    };
    Some(sizes[0].race(claim.to_owned(), 50.0).map(|mut stop| {
        for (index, larger) in sizes.iter().enumerate().skip(1) {
            stop = stop.with_cue((32.0 * index as f64 / sizes.len() as f64).round(), CueAction::Size(larger.size()));
        }
        stop.with_cue(32.0, caption("Each size, timed on each backend. Where two lines cross, the winner changes."))
            .with_cue(32.0, CueAction::Crossover)
    }))
}

/// The race in which the GPU has to be sent its data, and to send the result back, at every step.
fn transfers_stop(mut scene: Scene) -> Result<TourStop> {
    let key = scene.params.set("data", "resident")?.key;
    let opening = "The plainest work there is: adding two long lists of numbers. The GPU keeps them in its own memory.";
    let claim = "Now the lists travel to the GPU and back at every step. Sending two numbers costs more than adding \
                 them, so transfers take away whatever the GPU had won.";
    scene.loops = false;
    Ok(TourStop { seconds: 35.0, ..TourStop::new(scene, opening.to_owned()) }
        .with_cue(0.0, race(false))
        .with_cue(14.0, caption(claim))
        .with_cue(14.0, CueAction::Param { key, text: "streamed".to_owned() }))
}

/// The stop where the fixed thresholds choose worst, and a race shows by how much.
fn rules_stop(comparisons: &[Comparison], is_software: bool) -> Option<Result<TourStop>> {
    // Auto leaves a software adapter alone too.
    let allowed = Backend::with_gpu_if(!is_software);
    let missed_speedup =
        |comparison: &Comparison| comparison.speedup(comparison.chosen_by_rules()?, allowed).map(f64::recip);
    let (comparison, speedup) = highest_scoring(comparisons, missed_speedup)?;

    let chosen = comparison.chosen_by_rules()?.label();
    let (fastest, _) = comparison.fastest(allowed)?;
    let opening =
        format!("Many programs choose by a fixed threshold, taken from another machine. Here one chooses {chosen}.");
    let claim = match speedup {
        CLEAR_SPEEDUP.. => format!(
            "That threshold is wrong on this machine: {} measured {} times as fast. Auto measures rather than guesses.",
            fastest.label(),
            format_ratio(speedup)
        ),
        _ => "The thresholds happen to suit this machine, which only a measurement could show.".to_owned(),
    };
    let with_race = |stop: TourStop| stop.with_cue(10.0, CueAction::Caption(claim)).with_cue(10.0, race(false));
    Some(comparison.stop(Policy::Rules, opening, 35.0).map(with_race))
}

/// The stop that keeps the lanes of `scene` at the same step. `claim` is made only if its sweep found no disagreement.
fn agreement_stop(mut scene: Scene, sweep: &Sweep, claim: &str, seconds: f64) -> Result<TourStop> {
    let is_quick = |points: &&[Point]| points.iter().all(|point| point.ms_per_step < MAX_LEVEL_STEP_MS);
    let quick_sizes = sweep.points.chunk_by(|a, b| a.size == b.size).take_while(is_quick).map(|points| points[0].size);
    let size = quick_sizes.last().or(sweep.points.first().map(|point| point.size));
    scene.resize(size.unwrap_or(scene.size).min(scene.size))?;

    let caption = match sweep.agrees() {
        Some(true) => claim,
        Some(false) => "Is the answer still right? On this machine it is not, so its GPU cannot be trusted.",
        None => "Is the answer still right? Here the lanes are kept at the same step.",
    };
    Ok(looping_stop(scene, caption.to_owned(), seconds).with_cue(0.0, race(true)))
}

/// Builds the tour from the `sweeps` of the toured scenes. `sized` gives a scene at the size that the window would.
///
/// A stop for which there are no measurements is left out.
pub fn build_tour(sized: impl Fn(&str) -> Result<Scene>, sweeps: &[Sweep], hardware: &Hardware) -> Result<Tour> {
    let sweep_of = |name: &str| sweeps.iter().find(|sweep| sweep.scene == name);
    let scenes = toured_scenes()?.iter().map(|scene| sized(&scene.name)).collect::<Result<Vec<_>>>()?;
    let mut comparisons = Vec::new();
    for scene in &scenes {
        let sizes = sweep_of(&scene.name).into_iter().flat_map(|sweep| sweep.points.chunk_by(|a, b| a.size == b.size));
        let fits = |comparison: &Comparison| comparison.size() as f64 <= MAX_SIZE_FACTOR * scene.size as f64;
        comparisons.extend(sizes.map(|points| Comparison { scene, points }).filter(fits));
    }

    let agreement =
        |name, claim, seconds| sweep_of(name).map(|sweep| agreement_stop(sized(name)?, sweep, claim, seconds));
    let stops = [
        Some(Ok(opening_stop(&sized(WATER)?, hardware))),
        serial_stop(&comparisons),
        parallel_stop(&comparisons, hardware.threads),
        gpu_stop(&comparisons, hardware.is_software),
        crossover_stop(&comparisons),
        Some(transfers_stop(sized(STREAMED_WORK)?)),
        rules_stop(&comparisons, hardware.is_software),
        agreement(NETWORK, "Is the answer still right? Kept at the same step, every lane fires the same spikes.", 20.0),
        agreement(
            WATER,
            "Water agrees to rounding. A splash is chaotic, so in time even rounding grows into other drops.",
            30.0,
        ),
    ];
    Ok(Tour { stops: stops.into_iter().flatten().collect::<Result<_>>()?, loops: false })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::EditedStop;
    use crate::sims::SIMULATIONS;
    use crate::store::tour::TourDocument;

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
        let sweep = |name: &str, points| Sweep {
            scene: name.to_owned(),
            points,
            max_difference: Some(2e-7),
            ..Sweep::default()
        };
        let sweeps = [sweep("heat", points), sweep(WATER, Vec::new()), sweep(NETWORK, Vec::new())];
        build_tour(|name| Scene::built_in(name, SIMULATIONS), &sweeps, &Hardware::new(4, None)).unwrap().stops
    }

    fn actions(stop: &TourStop) -> Vec<&CueAction> {
        stop.cues.iter().map(|cue| &cue.action).collect()
    }

    #[test]
    fn each_race_is_where_its_claim_was_measured() {
        let stops = stops_with_gpu_time(2.0);
        assert_eq!([1, 2, 3, 4, 6].map(|index| stops[index].scene.size), [250, 4000, 38_000, 250, 38_000]);
        assert!(stops[1..6].iter().all(|stop| actions(stop)[0] == &race(false)));
        assert_eq!(actions(&stops[4])[1..3], [&CueAction::Size(4000), &CueAction::Size(38_000)]);

        assert!(stops[6].caption.ends_with("chooses Parallel."));
        let claim = "That threshold is wrong on this machine: GPU measured 5.0 times as fast. Auto measures rather than guesses.";
        assert_eq!(actions(&stops[6]), [&caption(claim), &race(false)]);
    }

    #[test]
    fn the_talk_lasts_five_minutes_and_can_be_saved_as_a_tour_of_ones_own() {
        let stops = stops_with_gpu_time(2.0);
        assert_eq!(stops.iter().map(|stop| stop.seconds).sum::<f64>(), 300.0);

        let folder = tempfile::tempdir().unwrap();
        let document = TourDocument::open(folder.path().join("talk.toml"), SIMULATIONS).unwrap();
        let edited: Vec<_> = stops.iter().map(|stop| EditedStop { stop: stop.clone(), source: None }).collect();
        let saved = document.save(&edited, SIMULATIONS).unwrap().stops;
        let outline = |stop: &TourStop| (stop.scene.size, stop.caption.clone(), stop.cues.len());
        assert!(saved.iter().map(outline).eq(stops.iter().map(outline)));
    }

    #[test]
    fn the_caption_says_so_when_the_gpu_loses() {
        assert!(stops_with_gpu_time(50.0)[3].caption.starts_with("The GPU does not win at the sizes that were tried."));
    }
}
