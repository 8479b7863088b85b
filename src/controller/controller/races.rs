//! Handing the run to a race, and taking it back.

use anyhow::Result;

use crate::race::Round;
use crate::run::Run;
use crate::select::Policy;

use super::{Controller, batching_for_run};

impl Controller {
    /// Takes the leader's run out of a race, if one is running. Auto learns what each lane cost.
    pub(super) fn suspend_race(&mut self) {
        let Some(race) = self.racing.suspend() else { return };
        let costs: Vec<_> = race.lanes().iter().filter_map(|lane| Some((lane.backend(), lane.median_ms()?))).collect();
        log::debug!("the lanes' milliseconds a step: {costs:?}");
        let run = self.run.insert(race.into_leader());
        for (backend, ms_per_step) in costs {
            self.tuner.record_comparison(run, backend, ms_per_step);
        }
        self.player.forget_due_steps();
    }

    /// Ends the race. The run stays on the leader's backend, unless Auto finds a reason to move it.
    pub(super) fn leave_race(&mut self) {
        let winner = self.race().map(|race| race.leader().backend());
        self.suspend_race();
        self.racing.request(None);

        let (Some(winner), Some(run)) = (winner, &self.run) else { return };
        log::info!("the race is left at step {} on {winner}", run.step());
        let chosen = self.tuner.decision(run, batching_for_run(&self.player, run)).backend;
        if chosen != winner && self.tuner.policy() != Policy::Auto {
            self.tuner.set_policy(Policy::Fixed(winner));
        }
    }

    /// Has the race take `round`, after any that is underway.
    pub fn queue_round(&mut self, round: Round) {
        self.racing.queue(round);
    }

    /// Starts a race that is waiting, moves one along, and starts it over at the end of a loop.
    pub(super) fn poll_race(&mut self) -> Result<()> {
        if self.racing.has_shown_result() && self.race().is_some_and(|race| self.loops_race(race)) {
            self.suspend_race();
            self.start_over_with_strokes()?;
        }
        if self.racing.is_waiting() && !self.is_benchmarking() {
            // A problem that has been solved leaves nothing to race for.
            if self.run.as_ref().is_some_and(Run::is_solved) {
                self.start_over_with_strokes()?;
            }
            self.tuner.stop_measuring();
            self.racing.start_if_ready(&mut self.run);
        }

        let Err(error) = self.racing.poll(!self.time_slicer.is_drawing()) else { return Ok(()) };
        self.suspend_race();
        if self.machine.has_lost_device() {
            self.check_device();
            return Ok(());
        }
        self.racing.request(None);
        self.recover_from(&error)
    }
}
