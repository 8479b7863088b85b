//! One stepper on one backend, behind a queue of requests that never blocks.
//!
//! A CPU stepper lives on a thread of its own. A GPU stepper is built on a worker, and then called on the owner's
//! thread, which alone submits and polls. Either way replies come in the order of the requests.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::Machine;
use super::batching::BatchSizer;
use super::job::{Job, sleep_until_woken, spawn_worker, try_receive};
use crate::gpu::{Gpu, Pending};
use crate::model::{Batch, Cost, Edit, Frame, Goal, Params, Report, Setup, State, Stepper, Task};
use crate::select::Backend;

/// With two batches in flight, the next is ready when one ends.
const MOST_IN_FLIGHT: usize = 2;
/// A GPU batch must leave room to draw, and stay far below the two seconds after which Windows resets a driver.
const LONGEST_GPU_BATCH: Duration = Duration::from_millis(8);

enum Request {
    Advance(Batch, Task),
    Apply(Edit),
    Frame,
    State,
}

/// A request that has been served, though the device may not have finished it.
enum Answer {
    Ready { largest_batch: u64 },
    Advanced { report: Pending<Report>, started: Instant, host: Duration },
    Frame(Frame, Duration),
    State(Pending<State>),
}

pub(super) enum Reply {
    Ready,
    /// The cost is absent if the batch took no step.
    Advanced(Report, Option<Cost>),
    /// With the time that the host took to make it.
    Frame(Frame, Duration),
    State(State),
}

enum Host {
    Thread {
        requests: Sender<Request>,
        answers: Receiver<Answer>,
    },
    Building {
        gpu: Gpu,
        job: Job<Box<dyn Stepper>>,
        early_requests: Vec<Request>,
    },
    /// The stepper gets ready on the device, a part at a time.
    Preparing {
        stepper: Box<dyn Stepper>,
        part: Pending<()>,
        early_requests: Vec<Request>,
    },
    Here(Box<dyn Stepper>),
    /// Only while one of the others turns into the next.
    Changing,
}

/// What an engine is built from.
#[derive(Clone)]
pub(super) struct Start {
    pub setup: Arc<dyn Setup>,
    pub state: Arc<State>,
    pub params: Params,
    pub all_events: bool,
}

pub(super) struct Engine {
    pub backend: Backend,
    /// As of the last reply.
    pub step: u64,
    pub time: f64,
    /// Simulated seconds per step, lately.
    pub step_time: f64,
    host: Host,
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
    last_finish: Instant,
    /// False where a batch's cost can only be read off the wall clock, which overlapping batches would confuse.
    can_overlap: bool,
}

fn serve(stepper: &mut dyn Stepper, request: Request) -> Option<Answer> {
    let started = Instant::now();
    match request {
        Request::Advance(batch, task) => {
            Some(Answer::Advanced { report: stepper.advance(&batch, &task), started, host: started.elapsed() })
        }
        Request::Apply(edit) => {
            stepper.apply(&edit);
            None
        }
        Request::Frame => Some(Answer::Frame(stepper.frame(), started.elapsed())),
        Request::State => Some(Answer::State(stepper.state())),
    }
}

fn spawn_cpu(machine: &Machine, backend: Backend, start: Start, life: Task) -> Host {
    let ((requests, inbox), (outbox, answers)) = (channel(), channel());
    let (machine, owner) = (machine.clone(), std::thread::current());
    spawn_worker(move || {
        let Start { setup, state, params, all_events } = start;
        let mut stepper = setup.cpu_stepper(backend, &state, &params);
        drop(state);
        let mut prepare = || while stepper.prepare(&life).is_some() {};
        if backend == Backend::Parallel {
            machine.install(prepare)
        } else {
            prepare()
        }
        let ready = Answer::Ready { largest_batch: stepper.largest_batch(all_events) };
        let served = inbox.iter().filter_map(|request| match backend {
            Backend::Parallel => machine.install(|| serve(&mut *stepper, request)),
            _ => serve(&mut *stepper, request),
        });
        for answer in std::iter::once(ready).chain(served) {
            if outbox.send(answer).is_err() {
                break;
            }
            owner.unpark();
        }
    });
    Host::Thread { requests, answers }
}

impl Engine {
    /// Fails at once if `backend` cannot run this set-up here.
    pub fn new(machine: &Machine, backend: Backend, start: Start) -> Result<Self> {
        if let Some(obstacle) = machine.obstacle(backend, &*start.setup) {
            return Err(anyhow!(obstacle));
        }
        let (step, time, step_time, all_events) =
            (start.state.step, start.state.time, start.setup.outline().step_time, start.all_events);
        let life = Task::default();
        let host = match (backend, machine.gpu.clone()) {
            (Backend::Gpu, Ok(gpu)) => {
                let builder = gpu.clone();
                let build =
                    move |_: &Task| builder.guarded(|| start.setup.gpu_stepper(&builder, &start.state, &start.params));
                Host::Building { gpu, job: Job::spawn(machine, build), early_requests: Vec::new() }
            }
            _ => spawn_cpu(machine, backend, start, life.clone()),
        };
        Ok(Self {
            backend,
            step,
            time,
            step_time,
            host,
            answers: VecDeque::new(),
            unanswered: 1,
            in_flight: VecDeque::new(),
            task: Task::default(),
            life,
            all_events,
            largest_batch: None,
            sizer: BatchSizer::default(),
            last_finish: Instant::now(),
            can_overlap: false,
        })
    }

    pub fn is_idle(&self) -> bool {
        self.unanswered == 0
    }

    /// Starts a batch of about `budget` and at most `most_steps` towards `goal`, if there is room for one.
    /// Returns its steps.
    pub fn feed(&mut self, goal: Goal, most_steps: u64, budget: Duration) -> u64 {
        let room = if self.can_overlap { MOST_IN_FLIGHT } else { 1 };
        let Some(largest_batch) = self.largest_batch.filter(|_| self.in_flight.len() < room) else { return 0 };
        let budget = if self.backend == Backend::Gpu { budget.min(LONGEST_GPU_BATCH) } else { budget };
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
                first_step: self.step + self.in_flight.iter().sum::<u64>(),
                steps,
                stop_time: goal.stop_time(),
                all_events: self.all_events,
            };
            self.in_flight.push_back(steps);
            self.send(Request::Advance(batch, self.task.clone()));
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
        self.unanswered += usize::from(!matches!(request, Request::Apply(_)));
        match &mut self.host {
            // A thread that has died shows when its answers are read.
            Host::Thread { requests, .. } => drop(requests.send(request)),
            Host::Building { early_requests, .. } | Host::Preparing { early_requests, .. } => {
                early_requests.push(request)
            }
            Host::Changing => {}
            Host::Here(stepper) => self.answers.extend(serve(&mut **stepper, request)),
        }
    }

    /// The next reply, if it has arrived. After an error the engine is of no further use.
    pub fn poll(&mut self) -> Result<Option<Reply>> {
        self.collect_answers()?;
        let has_arrived = |answer: &mut Answer| match answer {
            Answer::Advanced { report, .. } => report.is_ready(),
            Answer::State(state) => state.is_ready(),
            Answer::Ready { .. } | Answer::Frame(..) => true,
        };
        let Some(answer) = self.answers.pop_front_if(has_arrived) else { return Ok(None) };
        self.unanswered -= 1;
        Ok(Some(match answer {
            Answer::Ready { largest_batch } => {
                self.largest_batch = Some(largest_batch);
                Reply::Ready
            }
            Answer::Advanced { report, started, host } => {
                let (report, device) = report.wait_timed()?;
                let cost = self.finish_batch(&report, started, host, device);
                Reply::Advanced(report, cost)
            }
            Answer::Frame(frame, host) => Reply::Frame(frame, host),
            Answer::State(state) => Reply::State(state.wait()?),
        }))
    }

    fn collect_answers(&mut self) -> Result<()> {
        if let Host::Thread { answers, .. } = &self.host {
            self.answers.extend(try_receive(answers)?);
        }
        self.host = match std::mem::replace(&mut self.host, Host::Changing) {
            Host::Building { gpu, job, early_requests } => match job.poll().transpose()? {
                // An empty submission sends what has been uploaded.
                Some(stepper) => {
                    Host::Preparing { stepper, part: gpu.work("upload").submit_and_read([], |[]| ()), early_requests }
                }
                None => Host::Building { gpu, job, early_requests },
            },
            Host::Preparing { mut stepper, part, early_requests } if part.is_ready() => {
                if let Some(took) = part.wait_timed()?.1 {
                    log::debug!("Preparing on the device: {:.4} s", took.as_secs_f64());
                }
                if let Some(part) = stepper.prepare(&self.life) {
                    Host::Preparing { stepper, part, early_requests }
                } else {
                    self.answers.push_back(Answer::Ready { largest_batch: stepper.largest_batch(self.all_events) });
                    self.answers.extend(early_requests.into_iter().filter_map(|request| serve(&mut *stepper, request)));
                    Host::Here(stepper)
                }
            }
            unchanged => unchanged,
        };
        Ok(())
    }

    fn finish_batch(
        &mut self,
        report: &Report,
        started: Instant,
        host: Duration,
        device: Option<Duration>,
    ) -> Option<Cost> {
        let wall = started.max(self.last_finish).elapsed();
        let spent = match (self.backend, device) {
            // The wall clock also counts drawing, and the wait for the next poll.
            (Backend::Gpu, Some(device)) => wall.clamp(device, device + host),
            (Backend::Gpu, None) => wall,
            (Backend::Serial | Backend::Parallel, _) => host,
        };
        self.last_finish = Instant::now();
        self.can_overlap = self.backend != Backend::Gpu || device.is_some();
        self.in_flight.pop_front();

        let (steps, elapsed) = (report.step - self.step, report.time - self.time);
        (self.step, self.time) = (report.step, report.time);
        (steps > 0).then(|| {
            let cost = Cost { steps, seconds: spent.as_secs_f64(), warm: self.sizer.has_measured() };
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
            Some(Answer::Advanced { report, .. }) => report.nap(),
            Some(Answer::State(state)) => state.nap(),
            Some(Answer::Ready { .. } | Answer::Frame(..)) => {}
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
