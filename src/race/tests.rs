//! Races, driven round by round.

use super::{Distance, Lane, Likeness, Race, Round, Span};
use crate::gpu::Gpu;
use crate::gpu::testing::{gpu_with_low_limits, gpus};
use crate::model::{Change, Goal, RaceSettings, Scene, Task};
use crate::run::tests::{machine, scene};
use crate::run::{Run, RunOptions, Stepping, prepare};
use crate::select::Backend;

fn serial_run(gpu: Option<&Gpu>, scene: Scene) -> Run {
    let prepared = prepare(scene, &Task::default()).unwrap();
    Run::new(&machine(gpu), prepared, Backend::Serial, RunOptions::default()).unwrap()
}

fn same_step() -> RaceSettings {
    let mut settings = RaceSettings::default();
    settings.same_step = true;
    settings
}

fn round(distance: Distance, watched_seconds: f64, max_compute_seconds: f64) -> Round {
    Round { distance, watched_seconds, max_compute_seconds, finish: Goal::default(), stepping: Stepping::default() }
}

fn settle(race: &mut Race) {
    loop {
        assert!(race.poll(true).is_ok());
        if !race.is_busy() {
            return;
        }
        race.wait();
    }
}

fn take(race: &mut Race, round: Round) {
    settle(race);
    race.start_round(round);
    settle(race);
}

#[test]
fn every_lane_uses_up_the_same_compute_time() {
    let mut race = Race::new(serial_run(gpus().first(), scene("brunel", 500)), RaceSettings::default());
    while race.compute_seconds() < 0.3 {
        take(&mut race, round(Distance::FlatOut, 0.0, 0.05));
    }
    for lane in race.lanes() {
        assert!(lane.compute_seconds() >= 0.999 * race.compute_seconds(), "{}", lane.backend());
        assert!(lane.steps() <= race.leader().steps());
    }
    assert_eq!(race.speedup(&race.lanes()[0], Span::WholeRace), Some(1.0));
}

#[test]
fn a_paced_race_holds_the_winner_to_the_pace_of_the_scene() {
    let mut race = Race::new(serial_run(None, scene("heat", 200)), RaceSettings::default());
    for _ in 0..40 {
        take(&mut race, round(Distance::Paced(1.0), 0.05, 10.0));
    }
    // Heat plays 50 steps a second. A lane can get ahead of that where its steps turn out cheaper than expected.
    let steps = race.leader().steps();
    assert!((80..200).contains(&steps), "two seconds should be about 100 steps, not {steps}");
}

#[test]
fn the_winner_leaves_with_the_state_of_a_lone_run_whatever_its_scouts_did() {
    let mut origin = serial_run(None, scene("dam-break", 500));
    origin.advance(Backend::Serial, Goal::steps(7), drop).unwrap();
    origin.fetch_state().unwrap();
    let mut race = Race::new(origin, RaceSettings::default());
    for _ in 0..10 {
        take(&mut race, round(Distance::Paced(0.1), 0.05, 0.05));
    }
    assert!(race.lanes().iter().all(|lane| lane.run().step() == 7 + lane.steps() && lane.steps() > 0));

    let mut winner = race.into_leader();
    let mut lone = serial_run(None, scene("dam-break", 500));
    lone.advance(Backend::Serial, Goal::steps(winner.step()), drop).unwrap();
    assert_eq!(winner.fetch_state().unwrap(), lone.fetch_state().unwrap());
}

#[test]
fn a_lane_that_cannot_run_says_why_and_the_others_race() {
    let mut race = Race::new(serial_run(None, scene("heat", 200)), RaceSettings::default());
    take(&mut race, round(Distance::Level(10), 0.0, 0.1));
    assert_eq!(race.lane(Backend::Gpu).err(), Some("no adapter in this test"));
    assert_eq!(race.lanes().iter().map(Lane::steps).collect::<Vec<_>>(), [10, 10]);

    let Some(gpu) = gpu_with_low_limits() else { return };
    let mut race = Race::new(serial_run(Some(&gpu), scene("heat", 200)), RaceSettings::default());
    take(&mut race, round(Distance::Level(10), 0.0, 0.1));
    assert!(race.lane(Backend::Gpu).is_err_and(|reason| reason.contains("refused the work")));
    assert_eq!(race.agreement().map(|agreement| agreement.step), Some(10));
}

#[test]
fn level_lanes_find_spikes_identical_and_water_different_by_rounding() {
    let Some(gpu) = gpus().first() else { return };
    for (name, likeness) in [("brunel", Likeness::Identical), ("dam-break", Likeness::Rounding)] {
        let mut race = Race::new(serial_run(Some(gpu), scene(name, 500)), same_step());
        while race.leader().steps() < 10 {
            take(&mut race, round(Distance::OneStep, 0.0, 10.0));
            assert!(race.lanes().iter().all(|lane| lane.steps() == race.leader().steps()));
        }

        let agreement = race.agreement().unwrap();
        assert_eq!((agreement.step, agreement.likeness()), (10, likeness), "{name}");
        let has_marks = |backend| !agreement.of_lane(backend).unwrap().marks.is_empty();
        assert_eq!([Backend::Parallel, Backend::Gpu].map(has_marks), [false, likeness == Likeness::Rounding]);
    }
}

#[test]
fn a_change_reaches_every_lane() {
    let outcome = |gravity: Option<&str>| {
        let mut race = Race::new(serial_run(None, scene("dam-break", 500)), same_step());
        if let Some(text) = gravity {
            let mut params = race.leader().run().scene().params.clone();
            let spec = params.set("gravity", text).unwrap();
            race.change(Change::Param { key: spec.key, value: params.value(&spec) });
        }
        take(&mut race, round(Distance::Level(20), 0.0, 0.1));
        assert_eq!(race.agreement().unwrap().likeness(), Likeness::Identical);
        race.into_leader().fetch_state().unwrap().hash()
    };
    assert_ne!(outcome(Some("3")), outcome(None));
}

#[test]
fn a_race_ends_when_the_first_lane_reaches_the_finish() {
    let mut race = Race::new(serial_run(None, scene("brunel", 300)), RaceSettings::default());
    while !race.is_over() {
        take(&mut race, Round { finish: Goal::steps(500), ..round(Distance::FlatOut, 0.0, 0.01) });
    }
    assert_eq!(race.leader().steps(), 500);
    assert!(race.lanes().iter().all(|lane| lane.steps() <= 500));
}

#[test]
fn of_lanes_that_all_solve_their_problem_the_quickest_wins() {
    let mut race = Race::new(serial_run(None, scene("geodesic", 500)), RaceSettings::default());
    while !race.is_over() {
        take(&mut race, round(Distance::FlatOut, 0.0, 0.1));
    }
    let seconds: Vec<f64> = race.lanes().iter().map(Lane::compute_seconds).collect();
    assert_eq!(race.leader().compute_seconds(), seconds[0].min(seconds[1]));
    assert_eq!(race.compute_seconds(), seconds[0].max(seconds[1]));
    assert!(race.verdict(Span::WholeRace).unwrap().starts_with(race.leader().backend().label()));
}
