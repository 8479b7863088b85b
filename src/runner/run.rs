//! One scene being stepped: its engine, its last checkpoint, and what it has measured so far.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};

use super::engine::{Engine, Reply};
use super::host::Start;
use super::prepare::beginning;
use super::{Machine, Prepared};
use crate::model::{
    Cost, Edit, Event, Frame, Goal, Report, Scene, Series, Setup, Snapshot, State, Switch, TimingSample, Timings,
};
use crate::select::{Auto, Backend, Decision, Policy};

/// A checkpoint is taken this often, unless that would cost more than one part in `CHECKPOINT_RARITY` of the time.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(3);
const CHECKPOINT_RARITY: u32 = 100;
/// In words a second: the speed that is assumed until a checkpoint has been timed.
const ASSUMED_CHECKPOINT_SPEED: f64 = 1e8;
/// Auto ignores what batches cost for this long after a disturbance.
const SETTLING_TIME: Duration = Duration::from_millis(300);
const MOST_RECENT_EVENTS: usize = 8000;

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
    pub series: Series,
    /// The latest events, for plotting.
    pub recent_events: VecDeque<Event>,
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
    /// Every event since these were last taken, if all are wanted.
    pub(super) all_events: Option<Vec<Event>>,
    machine: Machine,
    opened: Instant,
    /// Present from the start of a switch until the new engine exists; holds the edits made meanwhile.
    switching: Option<Vec<Edit>>,
    /// When the switch that is underway began, and whether Auto made it.
    moving: Option<(Instant, bool)>,
    settled: Instant,
    /// When each state that has not arrived yet was asked for.
    state_requests: VecDeque<Instant>,
    next_checkpoint: Instant,
    frame_is_stale: bool,
    frame_is_coming: bool,
}

impl Run {
    pub(super) fn new(
        machine: &Machine,
        prepared: Prepared,
        backend: Backend,
        auto: Auto,
        all_events: bool,
        opened: Instant,
    ) -> Result<Self> {
        let Prepared { setup, start: Snapshot { scene, state, series } } = prepared;
        let start =
            Start { setup: Arc::clone(&setup), state: Arc::clone(&state), params: scene.params.clone(), all_events };
        let checkpoint_time = assumed_transfer_time(&state);
        Ok(Self {
            engine: Engine::new(machine, backend, start)?,
            scene,
            setup,
            series,
            recent_events: VecDeque::new(),
            timings: Timings::default(),
            frame: None,
            frame_count: 0,
            frame_cost: Duration::ZERO,
            checkpoint: state,
            setup_time: None,
            all_events: all_events.then(Vec::new),
            machine: machine.clone(),
            opened,
            switching: None,
            auto,
            moving: None,
            settled: Instant::now(),
            state_requests: VecDeque::new(),
            next_checkpoint: checkpoint_due(checkpoint_time),
            frame_is_stale: true,
            frame_is_coming: false,
        })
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

    /// Wall seconds since the scene was opened: the clock of the timings.
    pub fn age(&self) -> f64 {
        self.opened.elapsed().as_secs_f64()
    }

    pub fn is_switching(&self) -> bool {
        self.switching.is_some()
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
    }

    /// The run as of its last checkpoint.
    pub fn snapshot(&self) -> Prepared {
        let mut series = self.series.clone();
        series.rewind(self.checkpoint.time);
        Prepared {
            setup: Arc::clone(&self.setup),
            start: Snapshot { scene: self.scene.clone(), state: Arc::clone(&self.checkpoint), series },
        }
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

    pub(super) fn apply(&mut self, edit: Edit) {
        self.frame_is_stale = true;
        match &mut self.switching {
            Some(held) => held.push(edit),
            None => self.engine.apply(edit),
        }
    }

    /// Starts a batch if there is room, and returns its steps.
    pub(super) fn feed(&mut self, goal: Goal, most_steps: u64, budget: Duration) -> u64 {
        let steps = if self.is_switching() { 0 } else { self.engine.feed(goal, most_steps, budget) };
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
        if self.frame_is_stale && !self.frame_is_coming && !self.is_switching() {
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
                Reply::State(state) => {
                    let took = self.state_requests.pop_front().map_or(Duration::ZERO, |asked| asked.elapsed());
                    self.next_checkpoint = checkpoint_due(took);
                    self.checkpoint = Arc::new(state);
                }
            }
        }
        Ok(())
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
        self.series.extend(report.rows);
        self.recent_events.extend(&report.events);
        self.recent_events.drain(..self.recent_events.len().saturating_sub(MOST_RECENT_EVENTS));
        if let Some(all_events) = &mut self.all_events {
            all_events.extend(report.events);
        }
    }

    /// Moves towards the backend of `decision`: the old engine hands over its state, and a new one starts from it.
    pub(super) fn follow(&mut self, decision: &Decision) -> Result<()> {
        if decision.backend != self.backend() && !self.is_switching() {
            (self.switching, self.moving) = (Some(Vec::new()), Some((Instant::now(), decision.policy == Policy::Auto)));
            self.engine.interrupt();
            self.request_checkpoint();
        }
        if !self.engine.is_idle() {
            return Ok(());
        }
        if let Some(held) = self.switching.take() {
            if decision.backend != self.backend() {
                self.restart(decision)?;
            } else {
                self.moving = None;
            }
            held.into_iter().for_each(|edit| self.apply(edit));
        }
        Ok(())
    }

    /// Goes back to step 0.
    pub(super) fn reset(&mut self, decision: &Decision) -> Result<()> {
        let start = beginning(&*self.setup, self.scene.clone());
        (self.checkpoint, self.series) = (start.state, start.series);
        self.restart(decision)
    }

    /// Replaces the engine by one that starts from the last checkpoint, on the backend of `decision`.
    pub(super) fn restart(&mut self, decision: &Decision) -> Result<()> {
        let (from, to, state) = (self.backend(), decision.backend, Arc::clone(&self.checkpoint));
        let all_events = self.all_events.is_some();
        let start = Start {
            setup: Arc::clone(&self.setup),
            state: Arc::clone(&state),
            params: self.scene.params.clone(),
            all_events,
        };
        self.engine = Engine::new(&self.machine, to, start)?;
        if from != to {
            log::info!("backend: {from} -> {to} at step {} ({decision})", state.step);
            self.timings.record_switch(Switch { at: self.age(), to });
        }
        self.series.rewind(state.time);
        self.recent_events.retain(|event| event.step <= state.step);
        self.state_requests.clear();
        (self.switching, self.frame_is_stale, self.frame_is_coming) = (None, true, false);
        Ok(())
    }
}
