//! The lanes of a race, its clock, and whose turn it is.

use std::cmp::Ordering;
use std::collections::VecDeque;

use super::agreement::Agreement;
use super::lane::{Lane, Order, Target, WARM_UP_STEPS};
use super::starting_grid::{Absentee, line_up};
use super::verdict::describe_speeds;
use crate::model::{Change, Goal, RaceSettings};
use crate::player::Player;
use crate::run::{Job, Run, StepError, Stepping, sleep_until_woken};
use crate::select::{Backend, TIE_FACTOR};

/// The lanes' figures are read at this interval of watched seconds, so that they can be read in turn.
const READING_INTERVAL: f64 = 0.25;
/// The steps ahead are timed again once the user has left the scene alone for this many watched seconds.
const SETTLING_SECONDS: f64 = 0.3;
/// When this many differences are kept for the plot, every other one is dropped.
const MAX_DIFFERENCES: usize = 600;

/// How far a round takes the race.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distance {
    /// As far as the fastest lane gets at this multiple of the scene's pace.
    Paced(f64),
    /// As far as the round's compute time allows.
    FlatOut,
    /// One step of the fastest lane.
    OneStep,
    /// Every lane to this step, whatever time that takes.
    Level(u64),
}

/// The steps that a figure is taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// The latest, for as long as the lane goes on.
    Lately,
    WholeRace,
}

/// One turn for each lane.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    pub distance: Distance,
    /// The seconds of watching that the round stands for.
    pub watched_seconds: f64,
    /// The most compute time that the round grants each lane, in seconds.
    pub max_compute_seconds: f64,
    /// The race is over once a lane is here.
    pub finish: Goal,
    pub stepping: Stepping,
}

enum Phase {
    /// No round is underway.
    Resting,
    /// It is the turn of the lane with this index.
    Turn(usize, Order),
    /// The lanes' states are being fetched, to be compared.
    FetchingStates,
    Comparing(Job<Agreement>),
}

pub struct Race {
    settings: RaceSettings,
    /// In the order of [`Backend::ALL`]. There is always one on the CPU.
    lanes: Vec<Lane>,
    absentees: Vec<Absentee>,
    /// The index of the lane that was ahead after the last round.
    leader: usize,
    phase: Phase,
    /// The compute time that each lane has been granted.
    compute_seconds: f64,
    /// The step that lanes which are kept level have been told to reach. A fraction carries over to the next round.
    level_step: f64,
    finish: Goal,
    watched_seconds: f64,
    /// The user's changes, which wait for the end of the round.
    waiting_changes: Vec<Change>,
    /// When the last change was made, in watched seconds, until the scouts have been recalled for it.
    changed_at: Option<f64>,
    agreement: Option<Agreement>,
    /// The step of each comparison, and its largest difference.
    differences: VecDeque<(u64, f64)>,
}

impl Race {
    /// Lines the lanes up at the state of `origin`, which must have a fresh checkpoint and no batch in flight.
    pub fn new(origin: Run, settings: RaceSettings) -> Self {
        let first_step = origin.step();
        let (runs, absentees) = line_up(origin, settings);
        Self {
            settings,
            lanes: runs.into_iter().map(Lane::new).collect(),
            absentees,
            leader: 0,
            phase: Phase::Resting,
            compute_seconds: 0.0,
            level_step: first_step as f64,
            finish: Goal::default(),
            watched_seconds: 0.0,
            waiting_changes: Vec::new(),
            changed_at: None,
            agreement: None,
            differences: VecDeque::new(),
        }
    }

    /// Ends the race, and gives the leader's run to go on with.
    pub fn into_leader(mut self) -> Run {
        let mut run = self.lanes.swap_remove(self.leader).into_run();
        for change in self.waiting_changes {
            run.change(change);
        }
        run
    }

    // Where it stands.

    pub fn settings(&self) -> RaceSettings {
        self.settings
    }

    /// The lanes that run.
    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    /// The lane of `backend`, or why it has none.
    pub fn lane(&self, backend: Backend) -> Result<&Lane, &str> {
        let absentee = self.absentees.iter().find(|absentee| absentee.backend == backend);
        let reason = absentee.map_or("it is not in the race", |absentee| &absentee.reason);
        self.lanes.iter().find(|lane| lane.backend() == backend).ok_or(reason)
    }

    /// The lane that has got furthest, or as far in the least time.
    pub fn leader(&self) -> &Lane {
        &self.lanes[self.leader]
    }

    /// The compute time that each lane has been granted. If all go equally far, it is what the slowest took.
    pub fn compute_seconds(&self) -> f64 {
        if self.settings.same_step || self.have_all_ended() {
            self.lanes.iter().map(Lane::compute_seconds).fold(0.0, f64::max)
        } else {
            self.compute_seconds
        }
    }

    /// The seconds for which the race has been watched: the clock of the lanes' readings.
    pub fn watched_seconds(&self) -> f64 {
        self.watched_seconds
    }

    /// The milliseconds that a step of `lane` takes: its median over `span`.
    pub fn ms_per_step(&self, lane: &Lane, span: Span) -> Option<f64> {
        if span == Span::WholeRace || lane.has_ended() || self.is_over() {
            return lane.median_ms();
        }
        lane.recent_ms().or_else(|| lane.median_ms().filter(|_| lane.has_fair_cost()))
    }

    /// How many times as fast as the first lane `lane` is: for a step, or for the whole problem once all have solved it.
    pub fn speedup(&self, lane: &Lane, span: Span) -> Option<f64> {
        let first = &self.lanes[0];
        let for_a_step = self.ms_per_step(first, span)? / self.ms_per_step(lane, span)?;
        let have_all_solved = self.lanes.iter().all(|lane| lane.run().is_solved());
        Some(if have_all_solved { first.compute_seconds() / lane.compute_seconds() } else { for_a_step })
    }

    /// Whether `lane` is faster than each of the others by more than a tie.
    pub fn is_clear_leader(&self, lane: &Lane, span: Span) -> bool {
        let Some(own) = self.speedup(lane, span) else { return false };
        let mut others = self.lanes.iter().filter(|other| other.backend() != lane.backend());
        others.all(|other| self.speedup(other, span).is_some_and(|speed| own >= TIE_FACTOR * speed))
    }

    /// Which lane is fastest and by how much, in a sentence. `None` until every lane has been timed.
    pub fn verdict(&self, span: Span) -> Option<String> {
        let speeds = self.lanes.iter().map(|lane| Some((lane.backend(), self.speedup(lane, span)?)));
        describe_speeds(speeds.collect::<Option<_>>()?, self.leader().backend())
    }

    /// How far the answers lay apart when the lanes last stood at one step.
    pub fn agreement(&self) -> Option<&Agreement> {
        self.agreement.as_ref()
    }

    /// The step and the largest difference of the comparisons so far, thinned if they are many.
    pub fn differences(&self) -> &VecDeque<(u64, f64)> {
        &self.differences
    }

    /// The seconds that the next step should take in the lane where it is quickest, and where it is slowest.
    pub fn cost_range(&self) -> Option<[f64; 2]> {
        let costs = self.running_lanes().filter_map(Lane::cost);
        Some([costs.clone().reduce(f64::min)?, costs.reduce(f64::max)?])
    }

    /// The lanes that can take more steps.
    fn running_lanes(&self) -> impl Iterator<Item = &Lane> + Clone {
        self.lanes.iter().filter(|lane| !lane.has_ended())
    }

    /// Whether a lane has reached the finish, or every lane has ended.
    pub fn is_over(&self) -> bool {
        let has_finished = |lane: &Lane| self.finish.is_reached(lane.run().step(), lane.run().time());
        self.running_lanes().any(has_finished) || self.have_all_ended()
    }

    /// Whether no lane can take another step, as when all have solved their problem.
    pub fn have_all_ended(&self) -> bool {
        self.running_lanes().next().is_none()
    }

    // What is underway.

    pub fn is_in_round(&self) -> bool {
        !matches!(self.phase, Phase::Resting)
    }

    /// Whether work is underway, so that [`Self::poll`] should be called again.
    pub fn is_busy(&self) -> bool {
        self.is_in_round() || !self.waiting_changes.is_empty() || self.lanes.iter().any(|lane| lane.run().is_busy())
    }

    /// The backend whose turn it is.
    pub fn backend_in_turn(&self) -> Option<Backend> {
        if let Phase::Turn(index, _) = self.phase { self.lanes.get(index).map(Lane::backend) } else { None }
    }

    /// Sleeps until [`Self::poll`] may have something new.
    pub fn wait(&self) {
        if matches!(self.phase, Phase::Comparing(_)) {
            sleep_until_woken();
        } else if let Some(run) = self.lanes.iter().map(Lane::active_run).find(|run| !run.is_idle()) {
            run.wait();
        }
    }

    // Commands.

    /// Makes `change` in every lane after this round, at whichever step each has reached.
    pub fn change(&mut self, change: Change) {
        self.waiting_changes.push(change);
    }

    /// Asks for the leader's present state, as its next checkpoint.
    pub fn request_checkpoint(&mut self) {
        self.lanes[self.leader].run_mut().request_checkpoint();
    }

    /// Starts `round`. The race must not be [busy](Self::is_busy).
    pub fn start_round(&mut self, round: Round) {
        self.finish = round.finish;
        self.watched_seconds += round.watched_seconds;
        if self.is_over() {
            return;
        }
        if self.changed_at.take_if(|changed_at| self.watched_seconds - *changed_at > SETTLING_SECONDS).is_some() {
            self.lanes.iter_mut().for_each(Lane::recall_scout);
        }

        // A finish in simulated time would stop level lanes that differ by rounding at different steps.
        let (target, finish) = match round.distance {
            Distance::Level(step) => (Target::Step { step, stride: f64::INFINITY }, Goal::default()),
            _ if self.settings.same_step => (self.advance_level(round), Goal::default()),
            _ => (self.advance_clock(round), round.finish),
        };
        self.phase = Phase::Turn(0, Order { target, finish, stepping: round.stepping });
    }

    /// The steps that `round` would have `lane` take if it set the pace, and the steps that it would take in a second.
    fn paced_steps(lane: &Lane, round: Round) -> (f64, f64) {
        match round.distance {
            Distance::Paced(multiplier) => {
                let per_second = multiplier * Player::natural_pace(lane.run()) / lane.run().step_time();
                (round.watched_seconds * per_second, per_second)
            }
            Distance::OneStep => (1.0, 0.0),
            Distance::FlatOut | Distance::Level(_) => (f64::INFINITY, f64::INFINITY),
        }
    }

    fn steps_to_finish(&self, lane: &Lane) -> f64 {
        let run = lane.run();
        self.finish.steps_left(run.step(), run.time(), run.step_time()) as f64
    }

    /// Grants every lane the compute time that the fastest one needs for `round`.
    fn advance_clock(&mut self, round: Round) -> Target {
        let mut seconds = self.compute_seconds + round.max_compute_seconds;
        let mut share = f64::INFINITY;
        for lane in self.running_lanes() {
            let Some(cost) = lane.cost() else { return Target::Time { seconds: self.compute_seconds, share } };
            let (steps, steps_per_second) = Self::paced_steps(lane, round);
            let finishing_seconds = lane.compute_seconds() + self.steps_to_finish(lane) * cost;
            seconds = seconds.min(self.compute_seconds + steps * cost).min(finishing_seconds);
            share = share.min(steps_per_second * cost);
        }

        // An estimate from a lone step is far too high, and would make the race start with a leap.
        let target = Target::Time { seconds, share };
        if !self.lanes.iter().any(|lane| lane.awaits_first_scouting(target)) {
            self.compute_seconds = self.compute_seconds.max(seconds);
        }
        Target::Time { seconds: self.compute_seconds, share }
    }

    /// Moves on the step that every lane must reach, by as much of `round` as the slowest lane has time for.
    fn advance_level(&mut self, round: Round) -> Target {
        let stride = match (self.running_lanes().next(), self.cost_range()) {
            (Some(lane), Some([_, slowest_cost])) => {
                let (steps, _) = Self::paced_steps(lane, round);
                steps.min(round.max_compute_seconds / slowest_cost).min(self.steps_to_finish(lane))
            }
            _ => WARM_UP_STEPS as f64,
        };
        self.level_step += stride;
        Target::Step { step: self.level_step as u64, stride }
    }

    // Taking turns.

    /// Moves the race along without blocking. The GPU's turn waits until `is_gpu_free` of other work.
    ///
    /// Fails if a lane's run fails in a way that ends the race. That lane is then the leader, unless it only lost its
    /// device.
    pub fn poll(&mut self, is_gpu_free: bool) -> Result<(), StepError> {
        self.poll_lanes()?;
        while (is_gpu_free || self.backend_in_turn() != Some(Backend::Gpu)) && self.next_phase() {}

        if !self.is_in_round() {
            self.make_changes();
            for lane in &mut self.lanes {
                lane.run_mut().request_frame();
            }
        }
        Ok(())
    }

    /// Takes in what every lane has finished. A GPU that has failed leaves the race to the others.
    fn poll_lanes(&mut self) -> Result<(), StepError> {
        for index in 0..self.lanes.len() {
            let lane = &mut self.lanes[index];
            match lane.poll() {
                Ok(()) => {}
                Err(StepError::BackendFailed(error))
                    if lane.backend() == Backend::Gpu && !lane.run().has_lost_its_device() =>
                {
                    self.absentees.push(Absentee { backend: Backend::Gpu, reason: format!("{error:#}") });
                    // The GPU's lane is the last, so the other indices hold.
                    self.lanes.pop();
                    self.choose_leader();
                }
                Err(error) => {
                    if !lane.run().has_lost_its_device() {
                        self.leader = index;
                    }
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    /// Does what the present phase can do now. Returns whether the race has moved to another.
    fn next_phase(&mut self) -> bool {
        self.phase = match &self.phase {
            Phase::Resting => return false,
            &Phase::Turn(index, order) if index < self.lanes.len() => {
                if !self.lanes[index].take_turn(order) {
                    return false;
                }
                Phase::Turn(index + 1, order)
            }
            Phase::Turn(..) => self.end_turns(),
            Phase::FetchingStates if self.lanes.iter().any(|lane| lane.run().awaits_checkpoint()) => return false,
            Phase::FetchingStates => self.start_comparing(),
            Phase::Comparing(job) => {
                let Some(measured) = job.poll() else { return false };
                if let Ok(agreement) = measured {
                    self.keep_agreement(agreement);
                }
                Phase::Resting
            }
        };
        true
    }

    /// Notes where the round has left the lanes, and asks for their states if they can be compared.
    fn end_turns(&mut self) -> Phase {
        self.choose_leader();
        for lane in &mut self.lanes {
            let is_due = lane.readings().back().is_none_or(|last| self.watched_seconds - last.at >= READING_INTERVAL);
            if is_due && self.watched_seconds > 0.0 && !lane.has_ended() {
                lane.take_reading(self.watched_seconds);
            }
        }

        if !self.can_compare() {
            return Phase::Resting;
        }
        for lane in &mut self.lanes {
            lane.run_mut().request_checkpoint();
        }
        Phase::FetchingStates
    }

    fn choose_leader(&mut self) {
        let is_behind = |a: &Lane, b: &Lane| -> Ordering {
            let by_time = b.compute_seconds().total_cmp(&a.compute_seconds());
            match (a.run().is_solved(), b.run().is_solved()) {
                (true, true) => by_time,
                (false, false) => a.steps().cmp(&b.steps()).then(by_time),
                (a_is_solved, b_is_solved) => a_is_solved.cmp(&b_is_solved),
            }
        };
        self.leader = (0..self.lanes.len()).max_by(|&a, &b| is_behind(&self.lanes[a], &self.lanes[b])).unwrap_or(0);
    }

    /// Whether the lanes have reached one step, or all solved their problem, since they were last compared.
    fn can_compare(&self) -> bool {
        let [first, others @ ..] = &self.lanes[..] else { return false };
        let are_level = others.iter().all(|lane| lane.steps() == first.steps());
        let is_new = self.agreement.as_ref().is_none_or(|last| last.step < first.run().step());
        !others.is_empty() && first.steps() > 0 && (are_level && is_new || self.have_all_ended())
    }

    fn start_comparing(&self) -> Phase {
        let runs: Vec<&Run> = self.lanes.iter().map(Lane::run).collect();
        match &runs[..] {
            [reference, others @ ..] if !others.is_empty() => {
                Phase::Comparing(Agreement::measure(reference, others, self.agreement(), self.settings.same_step))
            }
            _ => Phase::Resting,
        }
    }

    fn keep_agreement(&mut self, agreement: Agreement) {
        if self.differences.len() == MAX_DIFFERENCES {
            self.differences = self.differences.iter().copied().step_by(2).collect();
        }
        self.differences.push_back((agreement.step, agreement.max_difference()));
        self.agreement = Some(agreement);
    }

    fn make_changes(&mut self) {
        for change in self.waiting_changes.drain(..) {
            for lane in &mut self.lanes {
                lane.run_mut().change(change);
            }
            self.changed_at = Some(self.watched_seconds);
        }
    }
}
