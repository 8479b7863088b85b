//! The contract of a simulation on one backend.

use glam::{DVec3, Vec3};

use super::{Frame, Goal, Params, State, Task};
use crate::geometry::Ray;
use crate::gpu::Pending;

/// An order to advance.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    /// The step that the batch starts from if every earlier batch ran to its end.
    pub first_step: u64,
    /// At most [`Stepper::max_batch_steps`].
    pub steps: u64,
    /// No step starts at or after this time. None is shortened to meet it, so batching never changes a result.
    pub stop_time: f64,
    /// The time that was asked for, which `stop_time` lies just before. Some laws report their state at exactly this.
    pub goal_time: f64,
    /// Whether to report every event, rather than the sample that is plotted.
    pub all_events: bool,
    /// Whether a solver that has converged repeats its last iteration, so that there are steps to time.
    pub repeats_when_solved: bool,
}

impl Batch {
    /// With no stop time, and only a sample of the events.
    pub fn of(first_step: u64, steps: u64) -> Self {
        Self {
            first_step,
            steps,
            stop_time: f64::INFINITY,
            goal_time: f64::INFINITY,
            all_events: false,
            repeats_when_solved: false,
        }
    }

    /// This batch, but ending by the time of `goal`.
    pub fn until(self, goal: Goal) -> Self {
        Self { stop_time: goal.stop_time(), goal_time: goal.time.unwrap_or(f64::INFINITY), ..self }
    }

    /// Whether `time` comes no later than the goal, but for rounding.
    pub fn reaches(&self, time: f64) -> bool {
        Goal::time(time).stop_time() <= self.goal_time
    }

    /// How many steps to take from `step` where every step lasts `step_time`.
    pub fn fixed_steps(&self, step: u64, step_time: f64) -> u64 {
        let last_step = (self.stop_time / step_time).ceil() as u64;
        self.steps.min(last_step.saturating_sub(step))
    }
}

/// Something that happened to one element, such as a spike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    /// It happened when this many steps were done.
    pub step: u64,
    pub element: u32,
}

/// What a batch did.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Steps done since the run's start.
    pub step: u64,
    pub time: f64,
    /// New rows for the run's [`super::Series`].
    pub rows: Vec<Vec<f64>>,
    /// In order of step, then element.
    pub events: Vec<Event>,
    /// Set when the simulation has blown up. It names the likely parameter.
    pub fault: Option<&'static str>,
    /// Set when a solver has nothing left to do.
    pub is_solved: bool,
}

/// The user applies a tool in the view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Action {
    /// An index into the simulation's tools.
    pub tool: usize,
    pub ray: Ray,
    /// In the coordinates of the frame.
    pub radius: f32,
    /// Of the tool's target, per second of simulated time.
    pub velocity: Vec3,
    /// How long the user held the tool for this action.
    pub seconds: f32,
}

/// One dab of paint, in the input file's own coordinates, so that it holds on a finer mesh and for any up axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BrushDab {
    /// An index into the simulation's tools.
    pub tool: usize,
    pub centre: DVec3,
    pub radius: f64,
}

/// A change that applies between two steps.
#[derive(Clone, Debug)]
pub enum Edit {
    /// New values of the live parameters.
    Params(Params),
    Action(Action),
    Paint(BrushDab),
}

/// A simulation's state on one backend.
///
/// A CPU stepper lives on a worker thread, does its work within each call and returns ready values.
/// A GPU stepper is called on the runner's thread, where it only encodes and submits.
pub trait Stepper: Send {
    /// Does a part of whatever must come before the first step. It is called until it gives `None`.
    fn prepare(&mut self, _task: &Task) -> Option<Pending<()>> {
        None
    }

    /// Steps on. A CPU stepper looks at `task` between chunks, and when cancelled keeps its last whole step.
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report>;

    fn apply(&mut self, edit: &Edit);

    fn state(&mut self) -> Pending<State>;

    /// What to draw. A GPU stepper publishes its own buffers.
    fn frame(&mut self) -> Frame;

    /// The most steps that one batch may hold.
    fn max_batch_steps(&self, _all_events: bool) -> u64 {
        u64::MAX
    }
}
