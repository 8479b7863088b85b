//! Entering a race, changing it, and leaving it.

use super::{errors, execute, hash, opened, play, scene};
use crate::controller::{Command, Controller};
use crate::model::{Goal, RaceSettings};
use crate::player::Mode;
use crate::race::Lane;
use crate::select::{Backend, Policy};

/// A window that has played a small network for a moment, and then started a race.
fn racing() -> Controller {
    let mut controller = opened(None, Mode::Watched, Policy::Fixed(Backend::Serial), scene("brunel", 300));
    play(&mut controller);
    execute(&mut controller, Command::Race(RaceSettings::default()));
    controller
}

fn lane_steps(controller: &Controller) -> Vec<u64> {
    controller.race().unwrap().lanes().iter().map(|lane| lane.run().step()).collect()
}

#[test]
fn a_race_starts_from_the_present_state_and_is_left_on_the_winner() {
    let mut controller = racing();
    let [first_step, other] = lane_steps(&controller)[..] else { panic!("there should be two lanes") };
    assert!(first_step > 0 && first_step == other);

    (0..6).for_each(|_| play(&mut controller));
    let winner = controller.race().unwrap().leader().backend();
    let furthest = lane_steps(&controller).into_iter().max().unwrap();
    execute(&mut controller, Command::LeaveRace);
    let run = controller.run().unwrap();
    assert!(controller.race().is_none() && furthest > first_step);
    assert_eq!((run.backend(), run.step()), (winner, furthest));

    let mode = Mode::until(Goal::steps(furthest));
    let mut unbroken = opened(None, mode, Policy::Fixed(Backend::Serial), scene("brunel", 300));
    assert_eq!(hash(&mut controller), hash(&mut unbroken));
}

#[test]
fn a_new_size_a_new_scene_and_a_reset_each_line_the_lanes_up_again() {
    let mut controller = racing();
    for (command, size) in
        [(Command::ScaleSize(2.0), 600), (Command::Open(scene("cuba", 400)), 400), (Command::Reset, 400)]
    {
        (0..3).for_each(|_| play(&mut controller));
        execute(&mut controller, command);
        let lanes = controller.race().unwrap().lanes();
        assert!(lanes.iter().all(|lane| lane.run().description().size == size));
        assert_eq!(lane_steps(&controller), [0, 0]);
    }
    assert_eq!(errors(&mut controller), [""; 0]);
}

#[test]
fn a_paused_race_stands_still_and_can_be_stepped() {
    let mut controller = racing();
    (0..3).for_each(|_| play(&mut controller));
    execute(&mut controller, Command::TogglePause);
    let total = |controller: &Controller| controller.race().unwrap().lanes().iter().map(Lane::steps).sum::<u64>();
    let paused_at = total(&controller);
    play(&mut controller);
    assert_eq!(total(&controller), paused_at);

    // A lane that ran over its time has to make that up first.
    let has_moved = (0..1000).any(|_| {
        execute(&mut controller, Command::Step);
        total(&controller) > paused_at
    });
    assert!(has_moved && controller.player().playback().paused);
}
