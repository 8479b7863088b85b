//! The contract of a simulation on one backend: it is given a [`Batch`] of steps, and answers with a [`Report`].

use super::edit::Edit;
use super::frame::Frame;
use super::goal::Goal;
use super::state::State;
use super::task::Task;
use crate::gpu::Pending;

/// A request to a stepper to take some steps.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    /// The step that the batch starts from if every earlier batch ran to its end.
    pub first_step: u64,
    /// The most steps to take. It must not exceed [`Stepper::max_batch_steps`].
    pub steps: u64,
    /// No step starts at or after this simulated time. No step is shortened to meet it, so batching never changes a
    /// result.
    pub stop_time: f64,
    /// The simulated time that was asked for, which `stop_time` lies just before. Some simulations report their state
    /// at exactly this time.
    pub goal_time: f64,
    /// Whether to report every event, rather than the sample that is plotted.
    pub all_events: bool,
    /// Whether a solver that has converged repeats its last iteration, so that there are steps to time.
    pub repeats_when_solved: bool,
}

impl Batch {
    /// A batch of `steps` steps from `first_step`, with no stop time, that reports only a sample of the events.
    pub fn new(first_step: u64, steps: u64) -> Self {
        Self {
            first_step,
            steps,
            stop_time: f64::INFINITY,
            goal_time: f64::INFINITY,
            all_events: false,
            repeats_when_solved: false,
        }
    }

    /// This batch, but ending by the time of `goal`. The goal's limit on steps is not applied.
    pub fn until(self, goal: Goal) -> Self {
        Self { stop_time: goal.stop_time(), goal_time: goal.time.unwrap_or(f64::INFINITY), ..self }
    }

    /// Whether `time` comes no later than the batch's goal time, allowing for rounding.
    pub fn reaches(&self, time: f64) -> bool {
        Goal::time(time).stop_time() <= self.goal_time
    }

    /// How many steps of this batch to take from `step`, for a simulation whose every step lasts `step_time`.
    pub fn fixed_steps(&self, step: u64, step_time: f64) -> u64 {
        let last_step = (self.stop_time / step_time).ceil() as u64;
        self.steps.min(last_step.saturating_sub(step))
    }
}

/// Something that happened to one element, such as a spike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    /// The event happened when this many steps were done.
    pub step: u64,
    /// The index of the trial that it happened in, where a run has several.
    pub trial: u32,
    /// The element's index.
    pub element: u32,
}

/// What a batch did.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Steps done since the run's start.
    pub step: u64,
    /// Seconds of simulated time since the run's start.
    pub time: f64,
    /// New rows for the run's [`super::Series`], each a time and then a value for each series. The run itself makes
    /// the row of step 0, with [`super::Results::series_row`].
    pub rows: Vec<Vec<f64>>,
    /// The batch's events, in order of step, of trial and of element.
    pub events: Vec<Event>,
    /// Set when the simulation has blown up: a message that names the parameter that is likely to blame.
    pub fault: Option<&'static str>,
    /// Whether a solver has nothing left to do.
    pub is_solved: bool,
    /// Whether much of a solver's work had finished, so that the batch's cost says little about a whole step's.
    pub is_winding_down: bool,
}

/// Holds a simulation's state on one backend, and advances it.
///
/// A CPU stepper lives on a worker thread, does its work within each call and returns ready values. A GPU stepper is
/// called on the thread that drives the run, where it only encodes and submits.
pub trait Stepper: Send {
    /// Does a part of whatever must come before the first step. It is called until it gives `None`.
    fn prepare(&mut self, _task: &Task) -> Option<Pending<()>> {
        None
    }

    /// Takes the steps of `batch`. A CPU stepper looks at `task` between chunks, and when cancelled keeps its last
    /// whole step.
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report>;

    /// Makes `edit` take effect before the next step.
    fn apply(&mut self, edit: &Edit);

    /// A copy of the present state, from which a stepper on any backend can go on.
    fn state(&mut self) -> Pending<State>;

    /// What to draw. A GPU stepper publishes its own buffers, and may first submit a kernel that fills them.
    fn frame(&mut self) -> Frame;

    /// The most steps that one batch may hold, given its [`Batch::all_events`].
    fn max_batch_steps(&self, _all_events: bool) -> u64 {
        u64::MAX
    }
}
