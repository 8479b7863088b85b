//! One backend's run in a race, and how its steps are timed.
//!
//! A step costs more in a short batch, above all on a GPU. So a lane whose turns would be short, as when quick work is
//! slowed down to be watched, is not timed itself. A *scout*, which is a copy on the same backend, runs ahead in turns
//! of full length, and the lane follows it at the cost that the scout found for those very steps.

use std::collections::VecDeque;

use super::ledger::Ledger;
use super::starting_grid::has_room_for_copy;
use super::turn::Turn;
use crate::model::Goal;
use crate::run::{MAX_BATCH_TIME, Run, RunOptions, StepError, Stepping};
use crate::select::Backend;

/// The shortest turn, in seconds, whose steps cost what they do in a benchmark.
pub(super) const MIN_FAIR_TURN: f64 = 0.008;
/// The seconds of a scout's first turn, in which its batches have yet to grow.
const FIRST_SCOUTING_TURN: f64 = 0.05;
/// A second step that takes fewer seconds than this may still be slowed by starting up, and is only an estimate.
const MAX_ESTIMATED_COST: f64 = 0.1;
/// A lane that computes for less of each second than this would take under 15 fair turns in it, and be seen to jump.
const MIN_UNSCOUTED_SHARE: f64 = 15.0 * MIN_FAIR_TURN;
/// A scout stays until its lane's turns are this many times as long as those that called for it.
const SCOUT_HYSTERESIS: f64 = 1.5;
/// The lane's first step is cold, and the second gives an estimate.
pub(super) const WARM_UP_STEPS: u64 = 2;
/// A lane's figures come from this many readings.
const RECENT_READINGS: usize = 7;
/// The plot shows this many readings of a lane.
const MAX_READINGS: usize = 120;

/// How far a lane is to go in a round.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// Until it has had `seconds` of compute time since the start. It is given `share` of each watched second.
    Time { seconds: f64, share: f64 },
    /// To this step, which lies `stride` steps after the last round's.
    Step { step: u64, stride: f64 },
}

/// What every lane is told for a round.
#[derive(Clone, Copy)]
pub(super) struct Order {
    pub target: Target,
    /// Where a lane stops, whatever its target.
    pub finish: Goal,
    pub stepping: Stepping,
}

enum Activity {
    Idle,
    /// The lane's own run is being timed.
    Timing(Turn),
    /// The lane's state is being fetched, for a scout to start from.
    FetchingState,
    Scouting(Turn),
    /// The run goes to this goal untimed, since the scout has been there.
    Following(Goal),
}

/// What a lane's steps cost at one moment of watching.
#[derive(Clone, Copy)]
pub struct Reading {
    /// The seconds for which the race had been watched.
    pub at: f64,
    pub ms_per_step: f64,
    step: u64,
    compute_seconds: f64,
}

pub struct Lane {
    run: Run,
    first_step: u64,
    scout: Option<Run>,
    /// False once a scout has failed, or has found no room.
    can_scout: bool,
    ledger: Ledger,
    activity: Activity,
    /// The run's step when the present activity began.
    step_before: u64,
    /// Set if the run was told to step, and took none.
    is_stuck: bool,
    readings: VecDeque<Reading>,
}

impl Lane {
    pub(super) fn new(run: Run) -> Self {
        let first_step = run.step();
        Self {
            run,
            first_step,
            scout: None,
            can_scout: true,
            ledger: Ledger::new(first_step),
            activity: Activity::Idle,
            step_before: first_step,
            is_stuck: false,
            readings: VecDeque::new(),
        }
    }

    pub fn backend(&self) -> Backend {
        self.run.backend()
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub(super) fn run_mut(&mut self) -> &mut Run {
        &mut self.run
    }

    pub(super) fn into_run(self) -> Run {
        self.run
    }

    /// The run that the lane is waiting for: its scout while that is out, and otherwise its own.
    pub(super) fn active_run(&self) -> &Run {
        match (&self.activity, &self.scout) {
            (Activity::Scouting(_), Some(scout)) => scout,
            _ => &self.run,
        }
    }

    // What it has measured.

    /// The steps that the lane has taken in this race.
    pub fn steps(&self) -> u64 {
        self.run.step() - self.first_step
    }

    /// The compute time that those steps took.
    pub fn compute_seconds(&self) -> f64 {
        self.ledger.seconds_at(self.run.step())
    }

    /// The seconds that the next step should take. `None` before the lane's first turn.
    pub fn cost(&self) -> Option<f64> {
        self.ledger.cost()
    }

    /// Whether the lane's cost is known well enough to show. A quick step that was timed alone seems far too slow.
    pub(super) fn has_fair_cost(&self) -> bool {
        self.ledger.has_timed() || self.cost().is_some_and(|cost| cost >= MIN_FAIR_TURN)
    }

    /// The milliseconds of the lane's median step over the whole race.
    pub fn median_ms(&self) -> Option<f64> {
        self.ledger.median_cost().map(|seconds| 1e3 * seconds)
    }

    /// The milliseconds of a step lately: the median of the last readings, which a hiccup does not move.
    pub(super) fn recent_ms(&self) -> Option<f64> {
        let mut latest: Vec<f64> =
            self.readings.iter().rev().take(RECENT_READINGS).map(|one| one.ms_per_step).collect();
        latest.sort_by(f64::total_cmp);
        latest.get(latest.len() / 2).copied()
    }

    /// The latest readings, oldest first.
    pub fn readings(&self) -> &VecDeque<Reading> {
        &self.readings
    }

    /// Adds a reading of the mean cost since the last one, at this many seconds of watching.
    pub(super) fn take_reading(&mut self, at: f64) {
        let Some(cost) = self.cost().filter(|_| self.has_fair_cost()) else { return };
        let step = self.run.step();
        let compute_seconds = self.compute_seconds();
        let mean_cost = match self.readings.back() {
            Some(last) if step > last.step && compute_seconds > last.compute_seconds => {
                (compute_seconds - last.compute_seconds) / (step - last.step) as f64
            }
            _ => cost,
        };

        if self.readings.len() == MAX_READINGS {
            self.readings.pop_front();
        }
        self.readings.push_back(Reading { at, ms_per_step: 1e3 * mean_cost, step, compute_seconds });
    }

    // Taking turns.

    /// Whether the lane can take no more steps.
    pub fn has_ended(&self) -> bool {
        self.run.is_solved() || self.is_stuck
    }

    /// Whether the lane has only an estimate of its cost, which a scout will replace under `target`.
    pub(super) fn awaits_first_scouting(&self, target: Target) -> bool {
        !self.ledger.has_timed() && !self.has_ended() && self.needs_scout(target)
    }

    /// Has the steps ahead timed again, since a change to the scene may have changed their cost.
    pub(super) fn recall_scout(&mut self) {
        self.scout = None;
        self.ledger.forget_ahead();
    }

    /// Takes in what the lane's runs have finished.
    pub(super) fn poll(&mut self) -> Result<(), StepError> {
        if let (Activity::Scouting(turn), Some(scout)) = (&mut self.activity, &mut self.scout)
            && scout.poll(|event| turn.observe(event)).is_err()
        {
            // If the fault is the scene's, the lane's own run will meet it and report it.
            self.scout = None;
            self.can_scout = false;
        }
        match &mut self.activity {
            Activity::Timing(turn) => self.run.poll(|event| turn.observe(event)),
            _ => self.run.poll(drop),
        }
    }

    /// Moves the lane towards its target without blocking. Returns whether it is there, and its runs are idle.
    pub(super) fn take_turn(&mut self, order: Order) -> bool {
        self.run.set_stepping(order.stepping);
        while self.continue_activity() {
            self.step_before = self.run.step();
            self.activity = self.next_activity(order);
            if matches!(self.activity, Activity::Idle) {
                return true;
            }
        }
        false
    }

    /// Starts the batches of the present activity. Once that is over, enters its steps in the ledger and returns true.
    fn continue_activity(&mut self) -> bool {
        match (&self.activity, &mut self.scout) {
            (Activity::Timing(turn), _) => {
                if !turn.start_batches(&mut self.run) {
                    return false;
                }
                let is_warm_up = self.ledger.cost().is_none();
                match turn.cost() {
                    Some(cost) if is_warm_up && cost < MAX_ESTIMATED_COST => self.ledger.estimate(cost),
                    Some(cost) => self.ledger.add_stretch(self.run.step(), cost),
                    None => {}
                }
                self.is_stuck = self.run.step() == self.step_before;
            }
            (Activity::Scouting(turn), Some(scout)) => {
                if !turn.start_batches(scout) {
                    return false;
                }
                match turn.cost() {
                    Some(cost) => self.ledger.add_stretch(scout.step(), cost),
                    None => self.can_scout = false,
                }
            }
            (Activity::Following(goal), _) => {
                while self.run.start_batch(*goal, u64::MAX, MAX_BATCH_TIME) > 0 {}
                if !self.run.is_idle() {
                    return false;
                }
                self.is_stuck = self.run.step() == self.step_before;
            }
            (Activity::Idle | Activity::FetchingState | Activity::Scouting(_), _) => {}
        }
        self.ledger.charge_up_to(self.run.step());
        self.run.is_idle()
    }

    /// Whether the lane's own turns would be too short, or too few, to time fairly.
    fn needs_scout(&self, target: Target) -> bool {
        // A problem that is solved in a step or two has no warm step, but a scout repeats the last.
        if self.run.description().time.last_step.is_some() {
            return self.can_scout;
        }
        let Some(cost) = self.cost().filter(|_| self.can_scout) else { return false };
        let margin = if self.scout.is_some() { SCOUT_HYSTERESIS } else { 1.0 };
        match target {
            Target::Time { share, .. } => {
                let may_be_quick = cost < margin * MIN_FAIR_TURN || !self.ledger.has_timed();
                may_be_quick && share < margin * MIN_UNSCOUTED_SHARE
            }
            Target::Step { stride, .. } => stride.max(1.0) * cost < margin * MIN_FAIR_TURN,
        }
    }

    /// The steps that bring the lane to `target`, at the present cost.
    fn steps_to(&self, target: Target) -> u64 {
        match (target, self.cost()) {
            (Target::Step { step, .. }, _) => step.saturating_sub(self.run.step()),
            (Target::Time { seconds, .. }, Some(cost)) => ((seconds - self.compute_seconds()) / cost).ceil() as u64,
            (Target::Time { .. }, None) => 0,
        }
    }

    fn next_activity(&mut self, order: Order) -> Activity {
        let finish = order.finish.with_max_steps(self.run.description().time.last_step);
        if self.has_ended() || finish.is_reached(self.run.step(), self.run.time()) {
            return Activity::Idle;
        }
        if self.awaits_first_scouting(order.target) {
            return self.send_scout(order);
        }
        let after = |steps: u64| finish.with_max_steps(Some(self.run.step().saturating_add(steps)));
        if self.cost().is_none() {
            return Activity::Timing(Turn::new(&self.run, f64::INFINITY, after(WARM_UP_STEPS), None));
        }

        let steps = self.steps_to(order.target);
        if steps == 0 {
            return Activity::Idle;
        }
        if let Some(last_timed) = self.ledger.end_of_stretch() {
            return Activity::Following(after(steps).with_max_steps(Some(last_timed)));
        }
        if self.needs_scout(order.target) {
            return self.send_scout(order);
        }

        let (seconds, goal) = match order.target {
            Target::Step { .. } => (f64::INFINITY, after(steps)),
            Target::Time { seconds, share } => {
                let shortest = if share.is_finite() { MIN_FAIR_TURN } else { 0.0 };
                ((seconds - self.compute_seconds()).max(shortest), finish)
            }
        };
        self.scout = None;
        Activity::Timing(Turn::new(&self.run, seconds, goal, self.cost()))
    }

    /// Gives the scout a turn. If there is none yet, one is first made from the lane's state.
    fn send_scout(&mut self, order: Order) -> Activity {
        let seconds = if self.scout.is_some() { MIN_FAIR_TURN } else { FIRST_SCOUTING_TURN };
        if self.scout.is_none() && self.run.has_fresh_checkpoint() {
            self.scout = self.new_scout();
            self.can_scout = self.scout.is_some();
        }

        let Some(scout) = &mut self.scout else {
            self.run.request_checkpoint();
            return Activity::FetchingState;
        };
        scout.set_stepping(order.stepping);
        Activity::Scouting(Turn::new(scout, seconds, Goal::default(), self.ledger.cost()))
    }

    fn new_scout(&self) -> Option<Run> {
        if !has_room_for_copy(&self.run) {
            return None;
        }
        let options = RunOptions { is_for_timing: true, ..RunOptions::default() };
        Run::new(self.run.machine(), self.run.snapshot(), self.backend(), options).ok()
    }
}
