//! One scene being stepped: its engine, its last checkpoint, its timeline, and what it has measured so far.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};

use super::engine::{Engine, Reply};
use super::host::Start;
use super::samples::Samples;
use super::{Machine, Mode, Prepared, pace};
use crate::model::{Change, Cost, Frame, Goal, Report, Scene, Setup, Snapshot, State, Switch, TimingSample, Timings};
use crate::select::{Auto, Backend, Decision, Estimate, Policy, Source};

/// A checkpoint is taken this often, unless that would cost more than one part in `CHECKPOINT_RARITY` of the time.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(3);
const CHECKPOINT_RARITY: u32 = 100;
/// In words a second: the speed that is assumed until a checkpoint has been timed.
const ASSUMED_CHECKPOINT_SPEED: f64 = 1e8;
/// Auto ignores what batches cost for this long after a disturbance.
const SETTLING_TIME: Duration = Duration::from_millis(300);

/// To fetch a state, or to send it.
pub(super) fn assumed_transfer_time(state: &State) -> Duration {
    Duration::from_secs_f64(state.words() as f64 / ASSUMED_CHECKPOINT_SPEED)
}

fn checkpoint_due(cost: Duration) -> Instant {
    Instant::now() + CHECKPOINT_INTERVAL.max(cost * CHECKPOINT_RARITY)
}

/// Why a run cannot go on as it was.
pub(super) enum Trouble {
    /// The physics has diverged.
    BlownUp(&'static str),
    /// The backend has failed.
    Failed(Error),
}

pub struct Run {
    pub scene: Scene,
    pub setup: Arc<dyn Setup>,
    pub samples: Samples,
    pub timings: Timings,
    /// The latest frame. It stays up through a switch, until the new backend has published one.
    pub frame: Option<Frame>,
    /// How many have arrived.
    pub frame_count: u64,
    /// The host's time to make that frame.
    pub frame_cost: Duration,
    /// The last good state on the host.
    pub checkpoint: Arc<State>,
    /// The wall time from the request to open the scene until it could step.
    pub setup_time: Option<Duration>,
    pub(super) engine: Engine,
    pub(super) auto: Auto,
    /// Up to this step the run is catching up after an undo: flat out, paused or not, and with no frames.
    pub(super) catches_up_to: u64,
    /// How many changes of the timeline the last checkpoint includes.
    changes_at_checkpoint: usize,
    /// How many changes of the timeline the engine has been sent, and how many of those it has applied.
    changes_sent: usize,
    changes_applied: usize,
    machine: Machine,
    opened: Instant,
    /// Set from the start of a switch until the new engine exists. Changes wait meanwhile.
    is_switching: bool,
    /// When the switch that is underway began, and whether Auto made it.
    moving: Option<(Instant, bool)>,
    settled: Instant,
    /// When each state that has not arrived yet was asked for.
    state_requests: VecDeque<Instant>,
    next_checkpoint: Instant,
    frame_is_stale: bool,
    frame_is_coming: bool,
}

fn engine_from(machine: &Machine, backend: Backend, prepared: &Prepared, samples: &Samples) -> Result<Engine> {
    let start = Start {
        setup: Arc::clone(&prepared.setup),
        state: Arc::clone(&prepared.start.state),
        params: prepared.start.scene.params.clone(),
        all_events: samples.wants_all_events(),
    };
    Engine::new(machine, backend, start)
}

impl Run {
    pub(super) fn new(
        machine: &Machine,
        prepared: Prepared,
        backend: Backend,
        auto: Auto,
        mode: Mode,
        opened: Instant,
    ) -> Result<Self> {
        let samples = Samples::new(&prepared.start, mode);
        let engine = engine_from(machine, backend, &prepared, &samples)?;
        let Prepared { setup, start: Snapshot { scene, state, .. } } = prepared;
        let changes_made = scene.timeline.made().len();
        let checkpoint_time = assumed_transfer_time(&state);
        let mut run = Self {
            engine,
            samples,
            changes_at_checkpoint: changes_made,
            changes_sent: changes_made,
            changes_applied: changes_made,
            catches_up_to: 0,
            scene,
            setup,
            timings: Timings::default(),
            frame: None,
            frame_count: 0,
            frame_cost: Duration::ZERO,
            checkpoint: state,
            setup_time: None,
            machine: machine.clone(),
            opened,
            is_switching: false,
            auto,
            moving: None,
            settled: Instant::now(),
            state_requests: VecDeque::new(),
            next_checkpoint: checkpoint_due(checkpoint_time),
            frame_is_stale: true,
            frame_is_coming: false,
        };
        run.make_due_changes();
        Ok(run)
    }

    pub fn backend(&self) -> Backend {
        self.engine.backend
    }

    pub fn step(&self) -> u64 {
        self.engine.step
    }

    pub fn time(&self) -> f64 {
        self.engine.time
    }

    /// The simulated seconds per second at which the run is worth watching now.
    pub fn pace(&self) -> f64 {
        let growth = self.setup.outline().max_paced_step.map_or(1.0, |paced| self.engine.step_time / paced);
        pace(&self.scene, &*self.setup) * growth.max(1.0)
    }

    /// What a step costs on `backend`, as far as that is more than a guess. Auto's choice and its reason rest on this.
    pub fn known_cost(&self, backend: Backend) -> Option<Estimate> {
        let latest = self.timings.known(backend).filter(|_| backend == self.backend());
        let latest =
            latest.map(|latest| Estimate { seconds: latest.ms_per_step / 1e3, source: Source::Live, at: latest.at });
        self.auto.estimate(backend).filter(|estimate| !estimate.is_guess()).or(latest)
    }

    /// Wall seconds since the scene was opened: the clock of the timings.
    pub fn age(&self) -> f64 {
        self.opened.elapsed().as_secs_f64()
    }

    pub fn is_switching(&self) -> bool {
        self.is_switching
    }

    pub fn is_solved(&self) -> bool {
        self.engine.is_solved || self.setup.outline().last_step.is_some_and(|last| self.step() >= last)
    }

    /// The values at the ends of a field's colour map, unless the user chooses others.
    pub fn range_of(&self, field: usize) -> [f32; 2] {
        self.frame
            .as_ref()
            .and_then(|frame| frame.ranges.get(field).copied())
            .unwrap_or(self.setup.outline().fields[field].range)
    }

    /// Whether a newer checkpoint has been asked for and has not arrived yet.
    pub fn awaits_checkpoint(&self) -> bool {
        !self.state_requests.is_empty()
    }

    /// False again if the run has had to go back since a checkpoint was asked for.
    pub fn has_fresh_checkpoint(&self) -> bool {
        self.checkpoint.step == self.step()
            && self.checkpoint.time >= self.time()
            && self.changes_at_checkpoint == self.scene.timeline.made().len()
    }

    /// The run as of its last checkpoint. The changes since then are planned.
    pub fn snapshot(&self) -> Prepared {
        let scene = self.scene.rewound(self.changes_at_checkpoint);
        Prepared { setup: Arc::clone(&self.setup), start: self.samples.snapshot(scene, Arc::clone(&self.checkpoint)) }
    }

    /// The frame may hold buffers of the old device.
    pub(super) fn replace_machine(&mut self, machine: &Machine) {
        (self.machine, self.frame, self.frame_is_stale) = (machine.clone(), None, true);
    }

    pub(super) fn note_disturbance(&mut self) {
        self.settled = Instant::now() + SETTLING_TIME;
    }

    pub(super) fn request_checkpoint(&mut self) {
        self.state_requests.push_back(Instant::now());
        self.engine.request_state();
    }

    /// Makes a change after the batches in flight, and notes it in the timeline.
    pub(super) fn change(&mut self, change: Change) {
        self.scene.timeline.make(self.engine.step_after_batches(), change, &mut self.scene.params);
        self.send_changes();
    }

    fn make_due_changes(&mut self) {
        while !self.is_switching && self.scene.timeline.make_due(self.engine.step, &mut self.scene.params).is_some() {
            self.send_changes();
        }
    }

    fn send_changes(&mut self) {
        if self.is_switching {
            return;
        }
        for timed in &self.scene.timeline.made()[self.changes_sent..] {
            self.engine.apply(timed.change.edit(&self.scene.params));
            self.changes_sent += 1;
            self.frame_is_stale = true;
        }
    }

    /// Starts a batch if there is room, and returns its steps. It ends where the next planned change is due.
    pub(super) fn feed(&mut self, goal: Goal, most_steps: u64, budget: Duration) -> u64 {
        if self.is_switching {
            return 0;
        }
        // The first row of the series describes step 0 with its changes, so it needs that state.
        if self.step() == 0 && !self.has_fresh_checkpoint() && !self.awaits_checkpoint() {
            self.request_checkpoint();
        }
        let goal = goal.at_most(self.scene.timeline.next_step());
        let steps_behind = self.catches_up_to.saturating_sub(self.engine.step_after_batches());
        let steps = self.engine.feed(goal, most_steps.max(steps_behind), budget);
        if steps > 0 {
            self.frame_is_stale = true;
            if !self.awaits_checkpoint() && Instant::now() >= self.next_checkpoint {
                self.request_checkpoint();
            }
        }
        steps
    }

    /// Asks for a frame, if anything has changed since the last.
    pub(super) fn refresh_frame(&mut self) {
        let is_catching_up = self.step() < self.catches_up_to && self.frame.is_some() && !self.is_solved();
        if self.frame_is_stale && !self.frame_is_coming && !self.is_switching && !is_catching_up {
            (self.frame_is_stale, self.frame_is_coming) = (false, true);
            self.engine.request_frame();
        }
    }

    /// Takes in the engine's replies.
    pub(super) fn collect(&mut self) -> Result<(), Trouble> {
        while let Some(reply) = self.engine.poll().map_err(Trouble::Failed)? {
            match reply {
                Reply::Ready => {
                    self.setup_time.get_or_insert_with(|| self.opened.elapsed());
                    if let Some((since, was_own)) = self.moving.take() {
                        self.auto.record_move(self.backend(), since.elapsed().as_secs_f64(), was_own);
                    }
                }
                Reply::Advanced(Report { fault: Some(fault), .. }, _) => return Err(Trouble::BlownUp(fault)),
                Reply::Advanced(report, cost) => self.record(report, cost),
                Reply::Frame(frame, cost) => {
                    (self.frame, self.frame_cost, self.frame_is_coming) = (Some(frame), cost, false);
                    self.frame_count += 1;
                }
                Reply::Applied => {
                    self.scene.timeline.correct_step(self.changes_applied, self.engine.step);
                    self.changes_applied += 1;
                }
                Reply::State(state) => self.keep_checkpoint(state),
            }
        }
        self.make_due_changes();
        Ok(())
    }

    fn keep_checkpoint(&mut self, state: State) {
        let took = self.state_requests.pop_front().map_or(Duration::ZERO, |asked| asked.elapsed());
        self.next_checkpoint = checkpoint_due(took);
        if state.step == 0 && self.changes_applied != self.changes_at_checkpoint {
            self.samples.replace_first_row(self.setup.first_row(&state, &self.scene.params));
        }
        self.checkpoint = Arc::new(state);
        self.changes_at_checkpoint = self.changes_applied;
        self.samples.note_checkpoint();
    }

    fn record(&mut self, report: Report, cost: Option<Cost>) {
        if let Some(mut cost) = cost {
            // A problem's one step is all that there is to time.
            cost.warm |= self.setup.outline().last_step.is_some();
            self.timings.record(TimingSample { at: self.age(), backend: self.backend(), step: report.step, cost });
            if cost.warm && Instant::now() >= self.settled {
                self.auto.observe(self.age(), self.backend(), cost.steps, cost.seconds);
            }
        }
        self.samples.add(report.rows, report.events);
    }

    /// Moves towards the backend of `decision`: the old engine hands over its state, and a new one starts from it.
    pub(super) fn follow(&mut self, decision: &Decision) -> Result<()> {
        if decision.backend != self.backend() && !self.is_switching {
            self.is_switching = true;
            self.moving = Some((Instant::now(), decision.policy == Policy::Auto));
            self.engine.interrupt();
            self.request_checkpoint();
        }
        if !self.is_switching || !self.engine.is_idle() {
            return Ok(());
        }
        self.is_switching = false;
        if decision.backend != self.backend() {
            return self.restart(decision);
        }
        self.moving = None;
        self.send_changes();
        self.make_due_changes();
        Ok(())
    }

    /// The run as of its last checkpoint, with the changes that the engine never applied planned for its last step.
    fn snapshot_to_restart(&mut self) -> Snapshot {
        for index in self.changes_applied..self.scene.timeline.made().len() {
            self.scene.timeline.correct_step(index, self.engine.step);
        }
        self.snapshot().start
    }

    /// Goes back to the last checkpoint, on the backend of `decision`. The changes since are made again at their steps.
    pub(super) fn restart(&mut self, decision: &Decision) -> Result<()> {
        let start = self.snapshot_to_restart();
        self.go_to(start, decision)
    }

    /// Goes back to the last checkpoint without the user's actions since, which may be what blew the run up.
    pub(super) fn restart_without_actions(&mut self, decision: &Decision) -> Result<()> {
        let mut start = self.snapshot_to_restart();
        start.scene.timeline.drop_planned_actions(start.state.step);
        self.catches_up_to = 0;
        self.go_to(start, decision)
    }

    /// Replaces the engine by one that starts from `start`, a snapshot of this set-up, on the backend of `decision`.
    pub(super) fn go_to(&mut self, start: Snapshot, decision: &Decision) -> Result<()> {
        let (from, to) = (self.backend(), decision.backend);
        let prepared = Prepared { setup: Arc::clone(&self.setup), start };
        self.engine = engine_from(&self.machine, to, &prepared, &self.samples)?;
        self.samples.go_to(&prepared.start);
        let Snapshot { scene, state, .. } = prepared.start;
        if from != to {
            log::info!("backend: {from} -> {to} at step {} ({decision})", state.step);
            self.timings.record_switch(Switch { at: self.age(), to });
        }

        let changes_made = scene.timeline.made().len();
        self.scene = scene;
        self.checkpoint = state;
        self.changes_at_checkpoint = changes_made;
        self.changes_sent = changes_made;
        self.changes_applied = changes_made;
        self.state_requests.clear();
        self.is_switching = false;
        (self.frame_is_stale, self.frame_is_coming) = (true, false);
        self.make_due_changes();
        Ok(())
    }
}
