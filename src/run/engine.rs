//! One stepper on one backend, behind a queue of requests that never blocks. It sizes the batches, and times them.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;

use super::batch_sizer::BatchSizer;
use super::machine::Machine;
use super::stepper_host::{Answer, HostWork, Request, StepperHost, StepperSource};
use super::stopwatch::{Stopwatch, Timing};
use super::workers::sleep_until_woken;
use crate::error::ErrorKind;
use crate::gpu::{DeviceTime, Pending};
use crate::model::{Batch, Cost, Edit, Frame, Goal, Passes, Report, State, Task};
use crate::select::Backend;

/// With two batches in flight, the next is ready when one ends.
const MAX_BATCHES_IN_FLIGHT: usize = 2;
/// A GPU batch must leave room to draw.
const MAX_GPU_BATCH_TIME: Duration = Duration::from_millis(8);
/// A batch whose steps the user has chosen is cut down to this, so that the window still answers.
const MAX_CHOSEN_BATCH_TIME: Duration = Duration::from_millis(200);

/// How the user wants steps to be sent to a backend.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stepping {
    /// With none, batches are sized by measurement, and overlap.
    pub steps_per_submit: Option<u64>,
    /// Whether the GPU's whole state is fetched after each step.
    pub reads_back: bool,
}

impl Stepping {
    /// The steps of every batch, where the user's choices fix them.
    pub fn fixed_steps(self) -> Option<u64> {
        if self.reads_back { Some(1) } else { self.steps_per_submit }
    }
}

/// A request that the stepper has finished. Replies come in the order of the requests.
pub(super) enum Reply {
    /// The stepper has been built, and can step.
    Ready,
    /// A batch has ended. The cost is absent if it took no step.
    Advanced(Report, Option<Cost>),
    /// The oldest edit that had no reply yet has been applied, at the step of the last report.
    Applied,
    /// A frame, with the time that the host took to make it.
    Frame(Frame, Duration),
    State(State),
}

/// Where the stepper stands, as of the last reply.
struct Progress {
    step: u64,
    time: f64,
    /// Simulated seconds per step, lately.
    step_time: f64,
    /// Whether a solver has said that it has nothing left to do.
    is_solved: bool,
}

pub(super) struct Engine {
    backend: Backend,
    host: StepperHost,
    progress: Progress,
    stepping: Stepping,
    /// The value of [`Batch::all_events`] in every batch.
    all_events: bool,
    /// The value of [`Batch::repeats_when_solved`] in every batch.
    repeats_when_solved: bool,
    /// Whether the set-up sends its data to the GPU, and fetches the result, at every step.
    streams: bool,
    /// What the host has served and [`Self::poll`] has not yet taken.
    answers: VecDeque<Answer>,
    /// How many requests have had no reply yet. Building the stepper counts as one.
    unanswered: usize,
    /// The steps of each batch that has not been reported yet.
    in_flight: VecDeque<u64>,
    /// Cancels the batches in flight.
    batch_task: Task,
    /// Cancels the stepper's preparation.
    preparation_task: Task,
    /// Known once the stepper is ready.
    max_batch_steps: Option<u64>,
    sizer: BatchSizer,
    stopwatch: Stopwatch,
    /// A software adapter's timestamps can miss most of the work once it has also drawn.
    trusts_timestamps: bool,
    /// False where a batch's cost can only be read off the wall clock, which overlapping batches would confuse.
    can_overlap: bool,
    times_passes: bool,
    pass_times: Passes,
}

impl Engine {
    /// Starts to build a stepper from `source`. Fails at once if `backend` cannot run that set-up here.
    pub fn new(machine: &Machine, backend: Backend, source: StepperSource, repeats_when_solved: bool) -> Result<Self> {
        if let Some(reason) = machine.unavailable_reason(backend, &*source.setup) {
            return Err(ErrorKind::BackendUnavailable.error(reason));
        }
        let description = source.setup.description();
        let progress = Progress {
            step: source.state.step,
            time: source.state.time,
            step_time: description.time.step_time,
            is_solved: false,
        };
        let preparation_task = Task::default();
        Ok(Self {
            backend,
            progress,
            stepping: Stepping::default(),
            all_events: source.all_events,
            repeats_when_solved,
            streams: description.cost.streams,
            host: StepperHost::new(machine, backend, source, &preparation_task),
            answers: VecDeque::new(),
            unanswered: 1,
            in_flight: VecDeque::new(),
            batch_task: Task::default(),
            preparation_task,
            max_batch_steps: None,
            sizer: BatchSizer::default(),
            stopwatch: Stopwatch::new(machine),
            trusts_timestamps: !machine.has_software_adapter(),
            can_overlap: false,
            times_passes: false,
            pass_times: Passes::new(),
        })
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    pub fn step(&self) -> u64 {
        self.progress.step
    }

    pub fn time(&self) -> f64 {
        self.progress.time
    }

    pub fn step_time(&self) -> f64 {
        self.progress.step_time
    }

    pub fn is_solved(&self) -> bool {
        self.progress.is_solved
    }

    pub fn is_idle(&self) -> bool {
        self.unanswered == 0
    }

    /// The most steps of one batch, once the stepper is ready.
    pub fn max_batch_steps(&self) -> Option<u64> {
        self.max_batch_steps
    }

    /// The step that the batches in flight will reach, unless one is cut short.
    pub fn step_after_batches(&self) -> u64 {
        self.step() + self.steps_in_flight()
    }

    fn steps_in_flight(&self) -> u64 {
        self.in_flight.iter().sum()
    }

    pub fn set_stepping(&mut self, stepping: Stepping) {
        self.stepping = stepping;
    }

    /// Has each pass of the batches from now on timed apart.
    pub fn enable_pass_timing(&mut self) {
        self.times_passes = true;
    }

    /// The passes of the last batch, if they were timed apart.
    pub fn pass_times(&self) -> &Passes {
        &self.pass_times
    }

    /// How the next batch will be timed.
    pub fn timing(&self) -> Timing {
        let waits_for_each = !self.can_overlap || self.streams || self.stepping.fixed_steps().is_some();
        match self.backend {
            Backend::Gpu if waits_for_each => Timing::RoundTrip,
            Backend::Gpu => Timing::Overlapped,
            Backend::Serial | Backend::Parallel => Timing::Call,
        }
    }

    /// Starts a batch of about `budget` and at most `max_steps` towards `goal`, if there is room for one.
    /// Returns its steps.
    pub fn start_batch(&mut self, goal: Goal, max_steps: u64, budget: Duration) -> u64 {
        let Some(max_batch_steps) = self.max_batch_steps else { return 0 };
        let overlaps = self.can_overlap && self.timing() != Timing::RoundTrip;
        let max_in_flight = if overlaps { MAX_BATCHES_IN_FLIGHT } else { 1 };
        if self.in_flight.len() >= max_in_flight || self.is_solved() {
            return 0;
        }

        let fitting_steps = match (self.stepping.fixed_steps(), self.backend) {
            (Some(chosen), _) => self.sizer.steps_for(MAX_CHOSEN_BATCH_TIME).min(chosen),
            (None, Backend::Gpu) => self.sizer.steps_for(budget.min(MAX_GPU_BATCH_TIME)),
            (None, _) => self.sizer.steps_for(budget),
        };
        let steps_to_goal = goal.steps_left(self.step(), self.time(), self.step_time());
        let steps_left = steps_to_goal.saturating_sub(self.steps_in_flight());
        let steps = fitting_steps.min(max_batch_steps).min(max_steps).min(steps_left);
        self.submit(steps, goal);
        steps
    }

    /// Starts a batch of exactly so many `steps`, or fewer if `goal` comes first.
    pub fn submit(&mut self, steps: u64, goal: Goal) {
        if steps == 0 {
            return;
        }
        let batch = Batch {
            all_events: self.all_events,
            repeats_when_solved: self.repeats_when_solved,
            ..Batch::new(self.step_after_batches(), steps).until(goal)
        };
        self.in_flight.push_back(steps);
        self.send(Request::Advance {
            batch,
            task: self.batch_task.clone(),
            slowdown: self.sizer.slowdown(),
            times_passes: self.times_passes,
            reads_back: self.stepping.reads_back && self.backend == Backend::Gpu,
        });
    }

    /// Cuts the batches in flight short, where the backend can.
    pub fn interrupt(&mut self) {
        std::mem::take(&mut self.batch_task).cancel();
    }

    /// Drops a GPU stepper with all that it has in flight. The engine is then of no further use.
    pub fn release_device(&mut self) {
        if self.backend == Backend::Gpu {
            self.host = StepperHost::Empty;
            self.answers.clear();
        }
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
        if let Some(answer) = self.host.send(request) {
            self.answers.push_back(answer);
        }
    }

    /// The next reply, if it has arrived. After an error the engine is of no further use.
    pub fn poll(&mut self) -> Result<Option<Reply>> {
        self.host.collect(&mut self.answers, &self.preparation_task, self.all_events)?;
        let Some(answer) = self.answers.pop_front_if(|answer| answer.is_finished()) else { return Ok(None) };
        self.unanswered -= 1;

        Ok(Some(match answer {
            Answer::Ready { max_batch_steps } => {
                self.max_batch_steps = Some(max_batch_steps);
                Reply::Ready
            }
            Answer::Advanced { report, read_back, mut host_work } => {
                host_work.traffic += report.future_traffic();
                let (report, device_time) = report.wait_with_dispatch_times()?;
                read_back.map(Pending::wait).transpose()?;
                let cost = self.time_batch(host_work, device_time);
                let cost = self.finish_batch(&report, cost);
                Reply::Advanced(report, cost)
            }
            Answer::Applied => Reply::Applied,
            Answer::Frame(frame, host_time) => Reply::Frame(frame, host_time),
            Answer::State(state) => {
                let state = state.wait()?;
                // An edit takes a state that lay between two steps back to the first of them.
                self.progress.time = self.progress.time.min(state.time);
                Reply::State(state)
            }
        }))
    }

    /// Stops the clock on the oldest batch in flight, and keeps the times of its passes.
    fn time_batch(&mut self, host_work: HostWork, device_time: Option<DeviceTime>) -> Cost {
        let trusted_time = device_time.as_ref().map(|time| time.total).filter(|_| self.trusts_timestamps);
        self.can_overlap = self.backend != Backend::Gpu || trusted_time.is_some();
        let timing = self.timing();
        let cost = self.stopwatch.stop(timing, &host_work, trusted_time);

        self.pass_times = device_time.map_or(host_work.passes, |time| time.items);
        let knows_the_rest = timing == Timing::Call || timing == Timing::RoundTrip && self.trusts_timestamps;
        if knows_the_rest && !self.pass_times.is_empty() {
            let in_passes = self.pass_times.iter().map(|(_, time)| *time).sum();
            self.pass_times.push(("other", Duration::from_secs_f64(cost.seconds).saturating_sub(in_passes)));
        }
        cost
    }

    /// Moves on to the end of the oldest batch in flight. Gives its `cost` with its steps, if it took any.
    fn finish_batch(&mut self, report: &Report, cost: Cost) -> Option<Cost> {
        self.in_flight.pop_front();
        let steps = report.step - self.progress.step;
        let simulated_time = report.time - self.progress.time;
        self.progress.step = report.step;
        self.progress.time = report.time;
        self.progress.is_solved = report.is_solved && !self.repeats_when_solved;
        if steps == 0 {
            return None;
        }

        self.progress.step_time = simulated_time / steps as f64;
        let cost = Cost { steps, warm: self.sizer.has_measured() && !report.is_winding_down, ..cost };
        self.sizer.record(cost);
        Some(cost)
    }

    /// Sleeps until a reply may have arrived.
    pub fn wait(&self) {
        if let StepperHost::Preparing { part, .. } = &self.host {
            return part.wait_briefly();
        }
        match self.answers.front() {
            Some(Answer::Advanced { read_back: Some(state), report, .. }) if report.is_ready() => state.wait_briefly(),
            Some(Answer::Advanced { report, .. }) => report.wait_briefly(),
            Some(Answer::State(state)) => state.wait_briefly(),
            Some(Answer::Ready { .. } | Answer::Applied | Answer::Frame(..)) => {}
            None if self.is_idle() => {}
            None => sleep_until_woken(),
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.batch_task.cancel();
        self.preparation_task.cancel();
    }
}
