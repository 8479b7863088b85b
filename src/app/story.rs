//! The built-in tour, told from this machine's measurements.

use anyhow::{Context, Result};

use crate::benchmark::{Hardware, Point, Sweep};
use crate::model::{Scene, Stop, Tour, format_number};
use crate::select::Backend::{self, Gpu, Parallel, Serial};
use crate::select::{Policy, format_count};

/// A stop has at most this many times the size that the window would give its scene.
const LARGEST_SIZE: f64 = 2.1;
/// A backend that takes longer over a step is not worth watching.
const LONGEST_STEP_MS: f64 = 60.0;
/// One backend beats another by this factor or more.
const CLEAR_WIN: f64 = 1.15;

/// One scene at one size, on every backend that was timed.
#[derive(Clone, Copy)]
struct Race<'a> {
    scene: &'a Scene,
    points: &'a [Point],
}

impl Race<'_> {
    fn ms(&self, backend: Backend) -> Option<f64> {
        self.points.iter().find(|point| point.backend == backend).map(|point| point.ms_per_step)
    }

    fn fastest(&self, among: &[Backend]) -> Option<(Backend, f64)> {
        among.iter().filter_map(|&backend| Some((backend, self.ms(backend)?))).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// How many times faster `backend` is than the fastest of `rivals`.
    fn lead(&self, backend: Backend, rivals: &[Backend]) -> Option<f64> {
        Some(self.fastest(rivals)?.1 / self.ms(backend).filter(|ms| *ms < LONGEST_STEP_MS)?)
    }

    /// The caption goes on to quote each backend's time.
    fn stop(&self, policy: Policy, claim: &str) -> Result<Stop> {
        let (mut scene, size) = (self.scene.clone(), self.points[0].size);
        scene.resize(size)?;
        (scene.policy, scene.loops) = (policy, true);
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
        Ok(Stop::new(scene, caption))
    }
}

/// The race with the highest score, and that score.
fn best<'a>(races: &[Race<'a>], score: impl Fn(&Race) -> Option<f64>) -> Option<(Race<'a>, f64)> {
    races.iter().filter_map(|race| Some((*race, score(race)?))).max_by(|a, b| a.1.total_cmp(&b.1))
}

fn serial_stop(races: &[Race]) -> Option<Result<Stop>> {
    let (race, lead) = best(races, |race| race.lead(Serial, &[Parallel, Gpu]))?;
    let claim = match lead {
        CLEAR_WIN.. => "On small work one thread wins: sharing it out costs more than it saves.",
        _ if lead > 1.0 / CLEAR_WIN => "On small work nothing beats one thread: sharing it out costs what it saves.",
        _ => "One thread does not win here, not even on the smallest work that was tried.",
    };
    Some(race.stop(Policy::Fixed(Serial), claim))
}

fn parallel_stop(races: &[Race], threads: usize) -> Option<Result<Stop>> {
    let largest_win =
        best(races, |race| race.lead(Parallel, &[Serial, Gpu]).filter(|lead| *lead >= CLEAR_WIN).and(race.ms(Serial)));
    let outright = largest_win.and_then(|(race, _)| Some((race, race.lead(Parallel, &[Serial, Gpu])?)));
    let (race, lead) = outright.or_else(|| best(races, |race| race.lead(Parallel, &[Serial])))?;
    let claim = match outright {
        Some(_) => format!("Where a step is worth sharing out, {threads} threads win: by {lead:.1} times here."),
        None if lead >= CLEAR_WIN => {
            format!(
                "{threads} threads beat one by {lead:.1} times, but do not clearly beat the GPU at the sizes tried."
            )
        }
        None => "Threads gain nothing here.".to_owned(),
    };
    Some(race.stop(Policy::Fixed(Parallel), &claim))
}

fn gpu_stop(races: &[Race], is_software: bool) -> Option<Result<Stop>> {
    let (race, lead) = best(races, |race| race.lead(Gpu, &[Serial, Parallel]))?;
    let claim = match (lead > 1.0, is_software) {
        (true, _) => format!(
            "The GPU wins where there is enough work to fill it: {lead:.1} times over the best that the CPU can do."
        ),
        (false, true) => {
            format!("The GPU does not win here: it is software. At best it is {:.1} times slower.", 1.0 / lead)
        }
        (false, false) => {
            format!("The GPU does not win at the sizes tried. At best it is {:.1} times slower.", 1.0 / lead)
        }
    };
    Some(race.stop(Policy::Fixed(Gpu), &claim))
}

fn rules_stop(races: &[Race], is_software: bool) -> Option<Result<Stop>> {
    // Auto leaves a software adapter alone too.
    let allowed = Backend::with_gpu_if(!is_software);
    let (race, lead) = best(races, |race| race.lead(race.points[0].by_rules?, allowed).map(f64::recip))?;
    let (chosen, fastest) = (race.points[0].by_rules?.label(), race.fastest(allowed)?.0.label());
    let claim = match lead {
        CLEAR_WIN.. => format!(
            "Fixed thresholds come from other machines. Here they choose {chosen}, \
             but {fastest} is {lead:.1} times as fast; press A for Auto."
        ),
        _ => format!(
            "Fixed thresholds come from other machines, but happen to suit this one: they lose {:.0}% at worst.",
            100.0 * (lead - 1.0).max(0.0)
        ),
    };
    Some(race.stop(Policy::Rules, &claim))
}

fn agreement_stop(scene: &Scene, sweeps: &[&Sweep]) -> Stop {
    let difference =
        |sweep: &&Sweep| Some(format!("{} {}", sweep.title.to_lowercase(), format_number(sweep.max_difference?)));
    let differences: Vec<String> = sweeps.iter().filter_map(difference).collect();
    let claim = match sweeps.iter().filter_map(|sweep| sweep.agrees()).min() {
        Some(true) => "And the answers agree.",
        Some(false) => "But the answers do not agree here, so the GPU cannot be trusted.",
        None => return Stop { compares: true, ..Stop::new(scene.clone(), "Do the answers agree?".to_owned()) },
    };
    let caption = format!(
        "{claim} The largest difference from one thread, as a share of a field's range: {}.",
        differences.join(", ")
    );
    Stop { compares: true, ..Stop::new(scene.clone(), caption) }
}

/// `scenes` have the sizes that the window gives them. The first opens and closes the tour.
pub fn tell_story(scenes: &[Scene], sweeps: &[Sweep], hardware: &Hardware) -> Result<Tour> {
    let measured: Vec<(&Scene, &Sweep)> = scenes
        .iter()
        .filter_map(|scene| Some((scene, sweeps.iter().find(|sweep| sweep.scene == scene.name)?)))
        .collect();
    let races = measured.iter().flat_map(|&(scene, sweep)| {
        sweep.points.chunk_by(|a, b| a.size == b.size).map(move |points| Race { scene, points })
    });
    let races: Vec<Race> =
        races.filter(|race| race.points[0].size as f64 <= LARGEST_SIZE * race.scene.size as f64).collect();

    let first = scenes.first().context("there is no scene to tour")?;
    let adapter = hardware.adapter.as_deref().and_then(|title| title.split(" (").next()).unwrap_or("no GPU");
    let remark = if hardware.is_software { ", a GPU in software" } else { "" };
    let opening = format!(
        "One simulation, three ways to run it: one thread, {} threads, or {adapter}{remark}. Which is worth it on this machine?",
        hardware.threads
    );
    let middle = [
        serial_stop(&races),
        parallel_stop(&races, hardware.threads),
        gpu_stop(&races, hardware.is_software),
        rules_stop(&races, hardware.is_software),
    ];
    let closing = agreement_stop(first, &measured.iter().map(|(_, sweep)| *sweep).collect::<Vec<_>>());
    let stops =
        [Ok(Stop::new(first.clone(), opening))].into_iter().chain(middle.into_iter().flatten()).chain([Ok(closing)]);
    Ok(Tour { stops: stops.collect::<Result<_>>()?, loops: false })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sims::SIMULATIONS;

    /// One thread takes 1 ms for a thousand vertices, and four take a quarter of that and 0.5 ms. Rules choose threads.
    fn story(gpu_ms: f64) -> Vec<(u64, Policy, String)> {
        let at = |size: u64| {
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
        let points = [250, 4000, 38_000, 1_000_000].into_iter().flat_map(at).collect();
        let sweep = Sweep {
            scene: "heat".to_owned(),
            title: "Heat".to_owned(),
            points,
            max_difference: Some(2e-7),
            ..Sweep::default()
        };
        let tour =
            tell_story(&[Scene::built_in("heat", SIMULATIONS).unwrap()], &[sweep], &Hardware::new(4, None)).unwrap();
        tour.stops.into_iter().map(|stop| (stop.scene.size, stop.scene.policy, stop.caption)).collect()
    }

    #[test]
    fn each_stop_is_where_its_claim_was_measured() {
        let stops = story(2.0);
        let places: Vec<_> = stops[1..5].iter().map(|(size, policy, _)| (*size, policy.name())).collect();
        assert_eq!(places, [(250, "serial"), (4000, "parallel"), (38_000, "gpu"), (38_000, "rules")]);
        assert!(stops[3].2.ends_with(
            "5.0 times over the best that the CPU can do. Milliseconds a step for 38,000 \
         vertices: Serial 38.0, Parallel 10.0, GPU 2.00."
        ));
        assert!(
            stops[4].2.contains("they choose Parallel, but GPU is 5.0 times as fast")
                && stops[5].2.ends_with("heat 2.00e-7.")
        );
    }

    #[test]
    fn a_gpu_that_loses_is_said_to() {
        assert!(
            story(50.0)[3].2.starts_with("The GPU does not win at the sizes tried. At best it is 5.0 times slower.")
        );
    }
}
