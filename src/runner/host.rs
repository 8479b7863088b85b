//! Where a stepper lives, and how it is called there.
//!
//! A CPU stepper has a thread of its own. A GPU stepper is built on a worker, and then called on the owner's
//! thread, which alone submits and polls. Either way answers come in the order of the requests.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Machine;
use super::job::{Job, spawn_worker, try_receive};
use crate::gpu::{Gpu, Pending, Traffic, tallied};
use crate::model::{Batch, Edit, Frame, Params, Passes, Report, Setup, State, Stepper, Task, with_passes};
use crate::select::Backend;

/// What a stepper is built from.
#[derive(Clone)]
pub(super) struct Start {
    pub setup: Arc<dyn Setup>,
    pub state: Arc<State>,
    pub params: Params,
    pub all_events: bool,
}

pub(super) enum Request {
    /// With `itemises`, each pass is timed apart. With `reads_back`, the state is fetched too.
    Advance {
        batch: Batch,
        task: Task,
        itemises: bool,
        reads_back: bool,
    },
    Apply(Edit),
    Frame,
    State,
}

/// What the host did for a batch.
pub(super) struct Effort {
    pub started: Instant,
    pub host: Duration,
    pub traffic: Traffic,
    pub passes: Passes,
}

/// A request that has been served, though the device may not have finished it.
pub(super) enum Answer {
    Ready { largest_batch: u64 },
    Advanced { report: Pending<Report>, fetched: Option<Pending<State>>, effort: Effort },
    Applied,
    Frame(Frame, Duration),
    State(Pending<State>),
}

pub(super) enum Host {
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

fn serve(stepper: &mut dyn Stepper, request: Request) -> Answer {
    let started = Instant::now();
    match request {
        Request::Advance { batch, task, itemises, reads_back } => {
            let advance = || (stepper.advance(&batch, &task), reads_back.then(|| stepper.state()));
            let (((report, fetched), traffic), passes) = with_passes(itemises, || tallied(itemises, advance));
            Answer::Advanced { report, fetched, effort: Effort { started, host: started.elapsed(), traffic, passes } }
        }
        Request::Apply(edit) => {
            stepper.apply(&edit);
            Answer::Applied
        }
        Request::Frame => Answer::Frame(stepper.frame(), started.elapsed()),
        Request::State => Answer::State(stepper.state()),
    }
}

impl Host {
    /// `life` cancels the stepper's preparation.
    pub fn new(machine: &Machine, backend: Backend, start: Start, life: &Task) -> Self {
        let (Backend::Gpu, Ok(gpu)) = (backend, machine.gpu.clone()) else {
            return Self::spawn_cpu(machine, backend, start, life.clone());
        };
        let builder = gpu.clone();
        let build = move |_: &Task| builder.guarded(|| start.setup.gpu_stepper(&builder, &start.state, &start.params));
        Self::Building { gpu, job: Job::spawn(machine, build), early_requests: Vec::new() }
    }

    fn spawn_cpu(machine: &Machine, backend: Backend, start: Start, life: Task) -> Self {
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
            let served = inbox.iter().map(|request| match backend {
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
        Self::Thread { requests, answers }
    }

    /// Gives the answer if the request is served on this thread.
    pub fn send(&mut self, request: Request) -> Option<Answer> {
        match self {
            // A thread that has died shows when its answers are read.
            Self::Thread { requests, .. } => drop(requests.send(request)),
            Self::Building { early_requests, .. } | Self::Preparing { early_requests, .. } => {
                early_requests.push(request)
            }
            Self::Changing => {}
            Self::Here(stepper) => return Some(serve(&mut **stepper, request)),
        }
        None
    }

    /// Moves the stepper's preparation along, and adds what has been answered to `answers`.
    pub fn collect(&mut self, answers: &mut VecDeque<Answer>, life: &Task, all_events: bool) -> Result<()> {
        if let Self::Thread { answers: sent, .. } = self {
            answers.extend(try_receive(sent)?);
        }
        *self = match std::mem::replace(self, Self::Changing) {
            Self::Building { gpu, job, early_requests } => match job.poll().transpose()? {
                // An empty submission sends what has been uploaded.
                Some(stepper) => Self::Preparing { stepper, part: gpu.fence(), early_requests },
                None => Self::Building { gpu, job, early_requests },
            },
            Self::Preparing { mut stepper, part, early_requests } if part.is_ready() => {
                if let Some(took) = part.wait_timed()?.1 {
                    log::debug!("Preparing on the device: {:.4} s", took.as_secs_f64());
                }
                if let Some(part) = stepper.prepare(life) {
                    Self::Preparing { stepper, part, early_requests }
                } else {
                    answers.push_back(Answer::Ready { largest_batch: stepper.largest_batch(all_events) });
                    answers.extend(early_requests.into_iter().map(|request| serve(&mut *stepper, request)));
                    Self::Here(stepper)
                }
            }
            unchanged => unchanged,
        };
        Ok(())
    }
}
