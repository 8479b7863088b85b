//! One stepper on one backend, behind a queue of requests that never blocks.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, anyhow};

use super::Machine;
use super::batching::BatchSizer;
use super::host::{Answer, Effort, Host, Request, Start};
use super::job::sleep_until_woken;
use super::stopwatch::{Stopwatch, Timing};
use crate::gpu::{DeviceTime, Pending};
use crate::model::{Batch, Cost, Edit, Frame, Goal, Passes, Report, State, Task};
use crate::select::Backend;

/// With two batches in flight, the next is ready when one ends.
const MOST_IN_FLIGHT: usize = 2;
/// A GPU batch must leave room to draw, and stay far below the two seconds after which Windows resets a driver.
const LONGEST_GPU_BATCH: Duration = Duration::from_millis(8);
/// The same, where the user has chosen the steps.
const LONGEST_CHOSEN_BATCH: Duration = Duration::from_millis(200);

/// How the user wants steps to be sent to a backend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stepping {
    /// With none, batches are sized by measurement, and overlap.
    pub steps_per_submit: Option<u64>,
    /// Whether the GPU's whole state is fetched after each step.
    pub reads_back: bool,
}

impl Stepping {
    pub fn fixed_steps(self) -> Option<u64> {
        if self.reads_back { Some(1) } else { self.steps_per_submit }
    }
}

pub(super) enum Reply {
    Ready,
    /// The cost is absent if the batch took no step.
    Advanced(Report, Option<Cost>),
    /// The oldest edit that had no reply yet has been applied, at the step of the last report.
    Applied,
    /// With the time that the host took to make it.
    Frame(Frame, Duration),
    State(State),
}

pub(super) struct Engine {
    pub backend: Backend,
    /// As of the last reply.
    pub step: u64,
    pub time: f64,
    /// Simulated seconds per step, lately.
    pub step_time: f64,
    /// Whether a solver has said that it has nothing left to do.
    pub is_solved: bool,
    /// As [`Batch::goes_on`].
    pub goes_on: bool,
    pub stepping: Stepping,
    /// While set, each pass of a batch is timed apart, which slows it.
    pub itemises: bool,
    /// Of the last batch, if it was itemised. The time outside the passes is under the name `other`.
    pub passes: Passes,
    host: Host,
    /// Whether data is sent and fetched at every step.
    streams: bool,
    /// A software adapter's timestamps can miss most of the work once it has also drawn.
    trusts_timestamps: bool,
    answers: VecDeque<Answer>,
    unanswered: usize,
    /// The steps of each batch that has not been reported yet.
    in_flight: VecDeque<u64>,
    /// Cancels the batches in flight.
    task: Task,
    /// Cancels the stepper's preparation.
    life: Task,
    all_events: bool,
    /// Known once the stepper is ready.
    largest_batch: Option<u64>,
    sizer: BatchSizer,
    stopwatch: Stopwatch,
    /// False where a batch's cost can only be read off the wall clock, which overlapping batches would confuse.
    can_overlap: bool,
}

impl Engine {
    /// Fails at once if `backend` cannot run this set-up here.
    pub fn new(machine: &Machine, backend: Backend, start: Start) -> Result<Self> {
        if let Some(obstacle) = machine.obstacle(backend, &*start.setup) {
            return Err(anyhow!(obstacle));
        }
        let (step, time, step_time, all_events) =
            (start.state.step, start.state.time, start.setup.outline().step_time, start.all_events);
        let (life, streams) = (Task::default(), start.setup.outline().streams);
        Ok(Self {
            backend,
            step,
            time,
            step_time,
            is_solved: false,
            goes_on: false,
            stepping: Stepping::default(),
            itemises: false,
            passes: Passes::new(),
            host: Host::new(machine, backend, start, &life),
            streams,
            trusts_timestamps: !machine.has_software_adapter(),
            answers: VecDeque::new(),
            unanswered: 1,
            in_flight: VecDeque::new(),
            task: Task::default(),
            life,
            all_events,
            largest_batch: None,
            sizer: BatchSizer::default(),
            stopwatch: Stopwatch::new(machine),
            can_overlap: false,
        })
    }

    pub fn is_idle(&self) -> bool {
        self.unanswered == 0
    }

    /// The step that the batches in flight will reach, unless one is cut short.
    pub fn step_after_batches(&self) -> u64 {
        self.step + self.in_flight.iter().sum::<u64>()
    }

    pub fn timing(&self) -> Timing {
        match self.backend {
            Backend::Gpu if !self.can_overlap || self.streams || self.stepping.fixed_steps().is_some() => {
                Timing::RoundTrip
            }
            Backend::Gpu => Timing::Overlapped,
            Backend::Serial | Backend::Parallel => Timing::Call,
        }
    }

    /// Starts a batch of about `budget` and at most `most_steps` towards `goal`, if there is room for one.
    /// Returns its steps.
    pub fn feed(&mut self, goal: Goal, most_steps: u64, budget: Duration) -> u64 {
        let room = if self.can_overlap && self.timing() != Timing::RoundTrip { MOST_IN_FLIGHT } else { 1 };
        let Some(largest_batch) = self.largest_batch.filter(|_| self.in_flight.len() < room) else { return 0 };
        if self.is_solved {
            return 0;
        }
        let (budget, most_steps) = match (self.stepping.fixed_steps(), self.backend) {
            (Some(steps), _) => (LONGEST_CHOSEN_BATCH, most_steps.min(steps)),
            (None, Backend::Gpu) => (budget.min(LONGEST_GPU_BATCH), most_steps),
            (None, _) => (budget, most_steps),
        };
        let underway: u64 = self.in_flight.iter().sum();
        let left = goal.steps_left(self.step, self.time, self.step_time).saturating_sub(underway);
        let steps = self.sizer.steps_for(budget).min(largest_batch).min(most_steps).min(left);
        self.submit(steps, goal);
        steps
    }

    /// The most steps of one batch, once the stepper is ready.
    pub fn largest_batch(&self) -> Option<u64> {
        self.largest_batch
    }

    /// Starts a batch of exactly so many `steps`, or fewer if `goal` comes first.
    pub fn submit(&mut self, steps: u64, goal: Goal) {
        if steps > 0 {
            let batch = Batch {
                all_events: self.all_events,
                goes_on: self.goes_on,
                ..Batch::of(self.step_after_batches(), steps).until(goal)
            };
            self.in_flight.push_back(steps);
            let reads_back = self.stepping.reads_back && self.backend == Backend::Gpu;
            self.send(Request::Advance { batch, task: self.task.clone(), itemises: self.itemises, reads_back });
        }
    }

    /// Cuts the batches in flight short, where the backend can.
    pub fn interrupt(&mut self) {
        std::mem::take(&mut self.task).cancel();
    }

    pub fn apply(&mut self, edit: Edit) {
        self.send(Request::Apply(edit));
    }

    pub fn request_frame(&mut self) {
        self.send(Request::Frame);
    }

    pub fn request_state(&mut self) {
        self.send(Request::State);
    }

    fn send(&mut self, request: Request) {
        self.unanswered += 1;
        self.answers.extend(self.host.send(request));
    }

    /// The next reply, if it has arrived. After an error the engine is of no further use.
    pub fn poll(&mut self) -> Result<Option<Reply>> {
        self.host.collect(&mut self.answers, &self.life, self.all_events)?;
        let has_arrived = |answer: &mut Answer| match answer {
            Answer::Advanced { report, fetched, .. } => {
                report.is_ready() && fetched.as_ref().is_none_or(Pending::is_ready)
            }
            Answer::State(state) => state.is_ready(),
            Answer::Ready { .. } | Answer::Applied | Answer::Frame(..) => true,
        };
        let Some(answer) = self.answers.pop_front_if(has_arrived) else { return Ok(None) };
        self.unanswered -= 1;
        Ok(Some(match answer {
            Answer::Ready { largest_batch } => {
                self.largest_batch = Some(largest_batch);
                Reply::Ready
            }
            Answer::Advanced { report, fetched, mut effort } => {
                effort.traffic += report.later_traffic();
                let (report, device) = report.wait_itemised()?;
                fetched.map(Pending::wait).transpose()?;
                let cost = self.finish_batch(&report, effort, device);
                Reply::Advanced(report, cost)
            }
            Answer::Applied => Reply::Applied,
            Answer::Frame(frame, host) => Reply::Frame(frame, host),
            Answer::State(state) => {
                let state = state.wait()?;
                // An edit takes a state that lay between two steps back to the first of them.
                self.time = self.time.min(state.time);
                Reply::State(state)
            }
        }))
    }

    fn finish_batch(&mut self, report: &Report, effort: Effort, device: Option<DeviceTime>) -> Option<Cost> {
        let device_time = device.as_ref().map(|device| device.total).filter(|_| self.trusts_timestamps);
        self.can_overlap = self.backend != Backend::Gpu || device_time.is_some();
        let cost = self.stopwatch.stop(self.timing(), &effort, device_time);
        self.in_flight.pop_front();
        self.passes = device.map_or(effort.passes, |device| device.items);
        if !self.passes.is_empty()
            && (self.timing() == Timing::Call || self.timing() == Timing::RoundTrip && self.trusts_timestamps)
        {
            let in_passes = self.passes.iter().map(|(_, time)| *time).sum();
            self.passes.push(("other", Duration::from_secs_f64(cost.seconds).saturating_sub(in_passes)));
        }

        let (steps, elapsed) = (report.step - self.step, report.time - self.time);
        (self.step, self.time, self.is_solved) = (report.step, report.time, report.is_solved && !self.goes_on);
        (steps > 0).then(|| {
            let cost = Cost { steps, warm: self.sizer.has_measured(), ..cost };
            self.step_time = elapsed / steps as f64;
            self.sizer.record(cost);
            cost
        })
    }

    /// Sleeps until a reply may have arrived.
    pub fn wait(&self) {
        if let Host::Preparing { part, .. } = &self.host {
            return part.nap();
        }
        match self.answers.front() {
            Some(Answer::Advanced { fetched: Some(state), report, .. }) if report.is_ready() => state.nap(),
            Some(Answer::Advanced { report, .. }) => report.nap(),
            Some(Answer::State(state)) => state.nap(),
            Some(Answer::Ready { .. } | Answer::Applied | Answer::Frame(..)) => {}
            None if self.is_idle() => {}
            None => sleep_until_woken(),
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.task.cancel();
        self.life.cancel();
    }
}
