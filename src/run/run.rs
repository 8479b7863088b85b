//! One scene being stepped: its engine, its last checkpoint, its timeline, and what it has measured so far.

mod advance;
mod restart;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::device_losses::DeviceLosses;
use super::engine::{Engine, Reply, Stepping};
use super::followed_range::followed_range;
use super::machine::Machine;
use super::prepare::Prepared;
use super::samples::{Recording, Samples};
use super::step_error::StepError;
use super::stepper_host::StepperSource;
use super::stopwatch::Timing;
use crate::model::{
    Action, Change, Cost, Frame, Goal, LogEntry, Passes, Report, RunDescription, Scene, Setup, State, Switch,
    TimingSample, Timings,
};
use crate::select::Backend;

/// The longest that a CPU batch should last, so that a signal or a request is soon noticed.
pub const MAX_BATCH_TIME: Duration = Duration::from_millis(60);
/// The time between checkpoints in memory, where they are cheap.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(3);
/// The time between checkpoints is at least this many times what one costs.
const MIN_INTERVAL_OVER_COST: u32 = 100;
/// The speed at which a state is assumed to move to or from a backend, until that has been timed.
const ASSUMED_WORDS_PER_SECOND: f64 = 1e8;

static NEXT_FRAME_ID: AtomicU64 = AtomicU64::new(1);

/// How long it may take to fetch `state` from a backend, or to send it to one.
pub fn assumed_transfer_time(state: &State) -> Duration {
    Duration::from_secs_f64(state.words() as f64 / ASSUMED_WORDS_PER_SECOND)
}

/// When the next checkpoint is due, if one takes `cost`.
fn next_checkpoint_time(cost: Duration) -> Instant {
    Instant::now() + CHECKPOINT_INTERVAL.max(cost * MIN_INTERVAL_OVER_COST)
}

/// What [`Run::poll`] tells whoever times the run.
#[derive(Clone, Copy)]
pub enum RunEvent {
    /// A new stepper on `backend` can step. `switch_time` is how long the switch took, if a switch made it.
    Ready { backend: Backend, switch_time: Option<Duration> },
    /// A batch has taken some steps.
    Batch(TimingSample),
}

/// What a run is for. The default is a plain run that keeps only what its plots need.
#[derive(Clone, Copy, Default)]
pub struct RunOptions {
    pub recording: Recording,
    /// A run for timing takes no checkpoint unasked, and repeats a solver's last step once that has converged.
    pub is_for_timing: bool,
    /// When the user asked for the run, if building its set-up should count as part of its age.
    pub opened_at: Option<Instant>,
}

/// How far the changes of the timeline have got, each as a count from its start.
#[derive(Clone, Copy)]
struct ChangeCounts {
    sent_to_engine: usize,
    applied_by_engine: usize,
    in_checkpoint: usize,
}

impl ChangeCounts {
    /// The counts of a run that starts from a checkpoint of `scene`.
    fn at_checkpoint(scene: &Scene) -> Self {
        let made = scene.timeline.made().len();
        Self { sent_to_engine: made, applied_by_engine: made, in_checkpoint: made }
    }
}

/// The last good state on the host. A switch, a failure, an undo and an export all start from it.
struct Checkpoint {
    state: Arc<State>,
    /// When each newer state that has not arrived yet was asked for.
    requests: VecDeque<Instant>,
    next_due: Instant,
}

/// The latest frame. It stays up through a switch, until the new backend has published one.
#[derive(Default)]
struct LatestFrame {
    frame: Option<Frame>,
    /// Tells the frame from every other that any run has had.
    id: u64,
    /// The host's time to make the latest.
    cost: Duration,
    /// Whether nothing has changed since the latest was asked for.
    is_current: bool,
    is_requested: bool,
}

pub struct Run {
    machine: Machine,
    scene: Scene,
    setup: Arc<dyn Setup>,
    engine: Engine,
    checkpoint: Checkpoint,
    changes: ChangeCounts,
    latest: LatestFrame,
    samples: Samples,
    timings: Timings,
    is_for_timing: bool,
    /// Whether the steps since the checkpoint may have to be taken back, so that it must not be replaced.
    is_provisional: bool,
    opened_at: Instant,
    /// The wall time from `opened_at` until the run could first step.
    setup_time: Option<Duration>,
    /// Set while the old engine hands over its state for a switch. Changes wait meanwhile.
    is_switching: bool,
    /// When a switch began, until its new engine is ready.
    switch_began: Option<Instant>,
    /// Up to this step the run is catching up after an undo: flat out, paused or not, and with no frames.
    catches_up_to: u64,
    device_losses: DeviceLosses,
}

impl Run {
    /// Starts to get a stepper ready on `backend`. Fails at once if that cannot run this set-up here.
    pub fn new(machine: &Machine, prepared: Prepared, backend: Backend, options: RunOptions) -> Result<Self> {
        let Prepared { setup, start } = prepared;
        let samples = Samples::new(&start, options.recording);
        let source = StepperSource::new(&setup, &start, samples.wants_all_events());
        let engine = Engine::new(machine, backend, source, options.is_for_timing)?;

        let next_due = next_checkpoint_time(assumed_transfer_time(&start.state));
        let mut run = Self {
            machine: machine.clone(),
            changes: ChangeCounts::at_checkpoint(&start.scene),
            scene: start.scene,
            setup,
            engine,
            checkpoint: Checkpoint { state: start.state, requests: VecDeque::new(), next_due },
            latest: LatestFrame::default(),
            samples,
            timings: Timings::default(),
            is_for_timing: options.is_for_timing,
            is_provisional: false,
            opened_at: options.opened_at.unwrap_or_else(Instant::now),
            setup_time: None,
            is_switching: false,
            switch_began: None,
            catches_up_to: 0,
            device_losses: DeviceLosses::default(),
        };
        run.make_due_changes();
        Ok(run)
    }

    /// A second run that goes on from this one's last checkpoint on `backend`, and inherits its series and timings.
    pub fn fork(&self, backend: Backend) -> Result<Self> {
        let options =
            RunOptions { recording: self.samples.recording(), is_for_timing: false, opened_at: Some(self.opened_at) };
        let mut fork = Self::new(&self.machine, self.snapshot(), backend, options)?;
        fork.setup_time = self.setup_time;
        fork.timings = self.timings.clone();
        fork.timings.record_switch(Switch { at: self.age(), to: backend });
        Ok(fork)
    }

    // What the run is.

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The scene, with the parameters and the timeline as they are now.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn setup(&self) -> &Arc<dyn Setup> {
        &self.setup
    }

    /// What the run's size counts, such as "particles".
    pub fn items(&self) -> &'static str {
        self.description().panels.items.unwrap_or(self.scene().simulation.info().items)
    }

    pub fn description(&self) -> &RunDescription {
        self.setup.description()
    }

    pub fn backend(&self) -> Backend {
        self.engine.backend()
    }

    // Where it stands.

    /// The steps that have been reported as done.
    pub fn step(&self) -> u64 {
        self.engine.step()
    }

    /// The step that the run will reach with no further orders.
    pub fn committed_step(&self) -> u64 {
        self.engine.step_after_batches().max(self.catches_up_to)
    }

    /// The simulated time at [`Self::step`].
    pub fn time(&self) -> f64 {
        self.engine.time()
    }

    /// The simulated time that a step has lately taken.
    pub fn step_time(&self) -> f64 {
        self.engine.step_time()
    }

    /// Whether a solver has converged, or a problem has taken its last step.
    pub fn is_solved(&self) -> bool {
        self.engine.is_solved() || self.description().time.last_step.is_some_and(|last| self.step() >= last)
    }

    /// Whether the run is taking its steps again after an undo.
    pub fn is_catching_up(&self) -> bool {
        self.step() < self.catches_up_to && !self.is_solved()
    }

    /// The most steps that one batch can have. `None` until the stepper is ready.
    pub fn max_batch_steps(&self) -> Option<u64> {
        self.engine.max_batch_steps()
    }

    /// Whether the stepper has answered every request.
    pub fn is_idle(&self) -> bool {
        self.engine.is_idle()
    }

    pub fn is_switching(&self) -> bool {
        self.is_switching
    }

    /// Whether the run has work underway, so that [`Self::poll`] should be called again.
    pub fn is_busy(&self) -> bool {
        !self.is_idle() || self.is_switching
    }

    /// Whether a batch's measured time includes the wait until it is polled. Drawing, or a late poll, then adds to it.
    pub fn is_timed_by_round_trip(&self) -> bool {
        self.engine.timing() == Timing::RoundTrip
    }

    // What it has measured.

    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// The log's entries since the last call. There are none unless the run's [`Recording`] has a log.
    pub fn take_log(&mut self) -> Vec<LogEntry> {
        self.samples.take_log()
    }

    /// Has the log take every event from now on. The checkpoint must be fresh, since the stepper is made anew.
    pub fn log_events(&mut self) -> Result<()> {
        self.samples.log_events();
        self.restart(self.backend(), &"its events are logged")
    }

    /// Why the series could not be kept for an export, once.
    pub fn take_spool_failure(&mut self) -> Option<std::io::Error> {
        self.samples.take_spool_failure()
    }

    pub fn timings(&self) -> &Timings {
        &self.timings
    }

    /// Adds to the timings what a step cost on a copy of this run on another backend.
    pub fn record_probe(&mut self, backend: Backend, ms_per_step: f64) {
        self.timings.record_probe(backend, self.age(), ms_per_step);
    }

    /// Wall seconds since the scene was opened: the clock of the timings.
    pub fn age(&self) -> f64 {
        self.opened_at.elapsed().as_secs_f64()
    }

    /// The wall time from opening the scene until the run could first step. `None` until then.
    pub fn setup_time(&self) -> Option<Duration> {
        self.setup_time
    }

    /// Has each pass of the present stepper's next batches timed apart, which slows them.
    pub fn enable_pass_timing(&mut self) {
        self.engine.enable_pass_timing();
    }

    /// The passes of the last batch, if they were timed apart.
    /// The time outside them, where that is known, is under the name `other`.
    pub fn pass_times(&self) -> &Passes {
        self.engine.pass_times()
    }

    // Frames.

    /// The latest frame that [`Self::request_frame`] has brought.
    pub fn frame(&self) -> Option<&Frame> {
        self.latest.frame.as_ref()
    }

    /// A number that changes with each new frame, and that no frame of another run has. It is 0 before the first.
    pub fn frame_id(&self) -> u64 {
        self.latest.id
    }

    /// The host's time to make the latest frame.
    pub fn frame_cost(&self) -> Duration {
        self.latest.cost
    }

    /// The values at the ends of a field's colour map, unless the user chooses others.
    pub fn range_of(&self, field: usize) -> [f32; 2] {
        let of_frame = self.frame().and_then(|frame| frame.ranges.get(field).copied());
        let of_series = || followed_range(self.description(), self.samples.series(), field);
        of_frame.or_else(of_series).unwrap_or(self.description().fields[field].range)
    }

    /// Asks for a frame, if anything has changed since the last.
    pub fn request_frame(&mut self) {
        let keeps_old_frame = self.is_catching_up() && self.frame().is_some();
        if self.latest.is_current || self.latest.is_requested || self.is_switching || keeps_old_frame {
            return;
        }
        self.latest.is_current = true;
        self.latest.is_requested = true;
        self.engine.request_frame();
    }

    // Checkpoints.

    /// The last good state on the host. It may lie some steps back.
    pub fn checkpoint(&self) -> &Arc<State> {
        &self.checkpoint.state
    }

    /// Asks for the state that follows the batches in flight, as the next checkpoint.
    pub fn request_checkpoint(&mut self) {
        self.checkpoint.requests.push_back(Instant::now());
        self.engine.request_state();
    }

    /// While a run is provisional it keeps its checkpoint, since its owner may yet take back the steps since.
    pub fn set_provisional(&mut self, is_provisional: bool) {
        self.is_provisional = is_provisional;
    }

    pub fn is_provisional(&self) -> bool {
        self.is_provisional
    }

    /// Whether a newer checkpoint has been asked for and has not arrived yet.
    pub fn awaits_checkpoint(&self) -> bool {
        !self.checkpoint.requests.is_empty()
    }

    /// Whether the checkpoint is of the present step, with every change made so far.
    pub fn has_fresh_checkpoint(&self) -> bool {
        let state = self.checkpoint();
        state.step == self.step()
            && state.time >= self.time()
            && self.changes.in_checkpoint == self.scene.timeline.made().len()
    }

    /// The run as of its last checkpoint, from which another run can start. The changes since then are planned.
    pub fn snapshot(&self) -> Prepared {
        let scene = self.scene.rewound(self.changes.in_checkpoint);
        let start = self.samples.snapshot(scene, Arc::clone(self.checkpoint()));
        Prepared { setup: Arc::clone(&self.setup), start }
    }

    fn keep_checkpoint(&mut self, state: State) {
        let cost = self.checkpoint.requests.pop_front().map_or(Duration::ZERO, |asked| asked.elapsed());
        self.checkpoint.next_due = next_checkpoint_time(cost);
        if state.step == 0 && self.changes.applied_by_engine != self.changes.in_checkpoint {
            self.samples.replace_first_row(self.setup.results().series_row(&state, &self.scene.params));
        }
        self.checkpoint.state = Arc::new(state);
        self.changes.in_checkpoint = self.changes.applied_by_engine;
        self.samples.note_checkpoint();
    }

    // Edits.

    /// Makes a change after the batches in flight, and notes it in the timeline.
    pub fn change(&mut self, change: Change) {
        self.scene.timeline.make(self.engine.step_after_batches(), change, &mut self.scene.params);
        self.send_changes();
    }

    /// The change that a use of a tool makes. One that paints leaves a dab if its ray meets the model. Any other acts
    /// along the ray.
    pub fn change_for(&self, action: Action) -> Option<Change> {
        let paints = self.scene.simulation.info().tools.get(action.tool).is_some_and(|tool| tool.paints);
        if paints {
            self.setup.interaction().dab_for_action(&action).map(Change::Paint)
        } else {
            Some(Change::Action(action))
        }
    }

    /// Makes the timeline's planned changes whose step has come.
    fn make_due_changes(&mut self) {
        let step = self.step();
        while !self.is_switching && self.scene.timeline.make_due(step, &mut self.scene.params).is_some() {
            self.send_changes();
        }
    }

    fn send_changes(&mut self) {
        if self.is_switching {
            return;
        }
        for timed in &self.scene.timeline.made()[self.changes.sent_to_engine..] {
            self.engine.apply(timed.change.edit(&self.scene.params));
            self.changes.sent_to_engine += 1;
            self.latest.is_current = false;
        }
    }

    // Stepping, without blocking.

    /// Sets how the steps from now on are sent to the present backend.
    pub fn set_stepping(&mut self, stepping: Stepping) {
        self.engine.set_stepping(stepping);
    }

    /// Starts a batch towards `goal` if there is room for one, and returns its steps.
    ///
    /// The batch should last about `budget`, and ends where the next planned change is due. It has at most
    /// `max_steps`, unless the run is catching up after an undo.
    pub fn start_batch(&mut self, goal: Goal, max_steps: u64, budget: Duration) -> u64 {
        if self.is_switching {
            return 0;
        }
        // The first row of the series describes step 0 with its changes, so it needs that state.
        if self.step() == 0 && !self.has_fresh_checkpoint() {
            self.request_own_checkpoint();
        }

        let goal = goal.with_max_steps(self.scene.timeline.next_step());
        let steps_behind = self.catches_up_to.saturating_sub(self.engine.step_after_batches());
        let steps = self.engine.start_batch(goal, max_steps.max(steps_behind), budget);
        if steps > 0 {
            self.latest.is_current = false;
            if Instant::now() >= self.checkpoint.next_due && !self.is_provisional {
                self.request_own_checkpoint();
            }
        }
        steps
    }

    /// Asks for a checkpoint for the run's own sake, unless one is on its way or it would disturb a timing.
    fn request_own_checkpoint(&mut self) {
        if !self.is_for_timing && !self.awaits_checkpoint() {
            self.request_checkpoint();
        }
    }

    /// Starts a batch of exactly `steps`, which must not exceed [`Self::max_batch_steps`].
    pub fn start_exact_batch(&mut self, steps: u64) {
        self.engine.submit(steps, Goal::default());
        self.latest.is_current = false;
    }

    /// Cuts the batches in flight short, where the backend can.
    pub fn interrupt(&mut self) {
        self.engine.interrupt();
    }

    /// Takes in what the stepper has finished, and tells `observe` what that cost.
    pub fn poll(&mut self, mut observe: impl FnMut(RunEvent)) -> Result<(), StepError> {
        while let Some(reply) = self.engine.poll().map_err(StepError::BackendFailed)? {
            match reply {
                Reply::Ready => {
                    self.setup_time.get_or_insert_with(|| self.opened_at.elapsed());
                    let switch_time = self.switch_began.take().map(|began| began.elapsed());
                    observe(RunEvent::Ready { backend: self.backend(), switch_time });
                }
                Reply::Advanced(Report { fault: Some(fault), step, .. }, _) => {
                    return Err(StepError::BlownUp { fault, step });
                }
                Reply::Advanced(report, cost) => {
                    if let Some(cost) = cost {
                        observe(RunEvent::Batch(self.record_cost(report.step, cost)));
                    }
                    self.samples.add(report.rows, report.events, &self.setup.description().peaks);
                    // A solve of several submissions was not done when the frame behind it was made.
                    self.latest.is_current &= !self.is_solved();
                }
                Reply::Frame(frame, cost) => {
                    self.latest.is_current &= !frame.is_behind;
                    self.latest.frame = Some(frame);
                    self.latest.cost = cost;
                    self.latest.id = NEXT_FRAME_ID.fetch_add(1, Ordering::Relaxed);
                    self.latest.is_requested = false;
                }
                Reply::Applied => {
                    self.scene.timeline.correct_step(self.changes.applied_by_engine, self.engine.step());
                    self.changes.applied_by_engine += 1;
                }
                Reply::State(state) => self.keep_checkpoint(state),
            }
        }
        self.make_due_changes();
        Ok(())
    }

    /// Adds the cost of the batch that ended at `step` to the timings, and gives that sample.
    fn record_cost(&mut self, step: u64, mut cost: Cost) -> TimingSample {
        // A one-step problem has no second batch, so its first counts as warmed up. A run for timing repeats the step.
        cost.warm |= self.description().time.last_step.is_some() && !self.is_for_timing;
        let sample = TimingSample { at: self.age(), backend: self.backend(), step, cost };
        self.timings.record(sample);
        sample
    }

    /// Sleeps until [`Self::poll`] may have something new.
    pub fn wait(&self) {
        self.engine.wait();
    }
}
