//! Where a stepper lives, and how it is called there.
//!
//! A CPU stepper has a thread of its own. A GPU stepper is built on a worker, and then called on the owner's
//! thread, which alone submits and polls. Either way answers come in the order of the requests.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::Thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::job::Job;
use super::machine::Machine;
use super::workers::{spawn_worker, try_receive};
use crate::gpu::{Gpu, Pending, Traffic, count_traffic, with_slowdown};
use crate::model::{Batch, Edit, Frame, Params, Passes, Report, Setup, Snapshot, State, Stepper, Task, with_passes};
use crate::select::Backend;

/// What a stepper is built from.
pub(super) struct StepperSource {
    pub setup: Arc<dyn Setup>,
    pub state: Arc<State>,
    pub params: Params,
    /// Whether its batches will report every event, rather than the sample that is plotted.
    pub all_events: bool,
}

impl StepperSource {
    pub fn new(setup: &Arc<dyn Setup>, start: &Snapshot, all_events: bool) -> Self {
        Self {
            setup: Arc::clone(setup),
            state: Arc::clone(&start.state),
            params: start.scene.params.clone(),
            all_events,
        }
    }
}

/// A call of one of the stepper's methods.
pub(super) enum Request {
    Advance {
        batch: Batch,
        task: Task,
        /// How many times its reference time the GPU's last batch took.
        slowdown: Option<f64>,
        /// Whether each pass is timed apart.
        times_passes: bool,
        /// Whether the state is fetched after the batch.
        reads_back: bool,
    },
    Apply(Edit),
    Frame,
    State,
}

/// What the host did for a batch.
pub(super) struct HostWork {
    pub started: Instant,
    /// The time within the call. A GPU goes on working after that.
    pub duration: Duration,
    pub traffic: Traffic,
    pub passes: Passes,
}

/// A request that has been served, though the device may not have finished it.
pub(super) enum Answer {
    Ready { max_batch_steps: u64 },
    Advanced { report: Pending<Report>, read_back: Option<Pending<State>>, host_work: HostWork },
    Applied,
    Frame(Frame, Duration),
    State(Pending<State>),
}

impl Answer {
    /// Whether the device has finished its part, so that taking the result will not block.
    pub fn is_finished(&self) -> bool {
        match self {
            Self::Advanced { report, read_back, .. } => {
                report.is_ready() && read_back.as_ref().is_none_or(Pending::is_ready)
            }
            Self::State(state) => state.is_ready(),
            Self::Ready { .. } | Self::Applied | Self::Frame(..) => true,
        }
    }
}

/// A GPU stepper goes from `Building` through `Preparing` to `OnOwnersThread`, and its requests wait until then.
pub(super) enum StepperHost {
    /// A CPU stepper, on a thread of its own.
    OnOwnThread {
        /// Each request comes with the thread to wake for its answer, since a run may move between threads.
        requests: Sender<(Request, Thread)>,
        answers: Receiver<Answer>,
    },
    /// A worker is making the GPU stepper's buffers and pipelines.
    Building {
        gpu: Gpu,
        job: Job<Box<dyn Stepper>>,
        early_requests: Vec<Request>,
    },
    /// The GPU stepper gets ready on the device, a part at a time.
    Preparing {
        stepper: Box<dyn Stepper>,
        part: Pending<()>,
        early_requests: Vec<Request>,
    },
    OnOwnersThread(Box<dyn Stepper>),
    /// Stands in while one variant is taken apart to make the next, and stays if that fails or the device is lost.
    Empty,
}

/// Calls the method of `stepper` that `request` stands for.
fn serve(stepper: &mut dyn Stepper, request: Request) -> Answer {
    let started = Instant::now();
    match request {
        Request::Advance { batch, task, slowdown, times_passes, reads_back } => {
            let advance = || {
                let report = with_slowdown(slowdown, || stepper.advance(&batch, &task));
                (report, reads_back.then(|| stepper.state()))
            };
            let (counted, passes) = with_passes(times_passes, || count_traffic(times_passes, advance));
            let ((report, read_back), traffic) = counted;
            let host_work = HostWork { started, duration: started.elapsed(), traffic, passes };
            Answer::Advanced { report, read_back, host_work }
        }
        Request::Apply(edit) => {
            stepper.apply(&edit);
            Answer::Applied
        }
        Request::Frame => Answer::Frame(stepper.frame(), started.elapsed()),
        Request::State => Answer::State(stepper.state()),
    }
}

/// Runs `work` in the machine's stepping pool for the parallel backend, and otherwise on this thread.
fn on_threads_of<T: Send>(backend: Backend, machine: &Machine, work: impl FnOnce() -> T + Send) -> T {
    if backend == Backend::Parallel { machine.install(work) } else { work() }
}

impl StepperHost {
    /// Starts to build a stepper. `preparation` cancels what it has to do before its first step.
    pub fn new(machine: &Machine, backend: Backend, source: StepperSource, preparation: &Task) -> Self {
        let (Backend::Gpu, Ok(gpu)) = (backend, machine.gpu()) else {
            return Self::spawn_cpu(machine.clone(), backend, source, preparation.clone());
        };
        let device = gpu.clone();
        let build = move |_: &Task| {
            device.with_error_scopes(|| source.setup.gpu_stepper(&device, &source.state, &source.params))
        };
        Self::Building { gpu, job: Job::spawn(machine, build), early_requests: Vec::new() }
    }

    /// Starts a thread that builds a CPU stepper and serves it, until either channel is closed.
    fn spawn_cpu(machine: Machine, backend: Backend, source: StepperSource, preparation: Task) -> Self {
        let (requests, inbox) = channel();
        let (outbox, answers) = channel();
        let mut owner = std::thread::current();
        let own_pool = (backend == Backend::Serial).then(|| machine.pool_for(backend).expect("a thread can start"));
        let serve_all = move || {
            let StepperSource { setup, state, params, all_events } = source;
            let mut stepper = machine.install_in_background_pool(|| setup.cpu_stepper(backend, &state, &params));
            drop(state);
            on_threads_of(backend, &machine, || while stepper.prepare(&preparation).is_some() {});

            let mut answer = Answer::Ready { max_batch_steps: stepper.max_batch_steps(all_events) };
            while outbox.send(answer).is_ok() {
                owner.unpark();
                let Ok((request, sender)) = inbox.recv() else { break };
                owner = sender;
                answer = on_threads_of(backend, &machine, || serve(&mut *stepper, request));
            }
        };
        // Outside every pool, rayon would use its global one, which has no threads in a forked process.
        spawn_worker(move || match own_pool {
            Some(pool) => pool.install(serve_all),
            None => serve_all(),
        });
        Self::OnOwnThread { requests, answers }
    }

    /// Passes a request on. Gives the answer if it is served on this thread.
    pub fn send(&mut self, request: Request) -> Option<Answer> {
        match self {
            // A thread that has died shows when its answers are read.
            Self::OnOwnThread { requests, .. } => drop(requests.send((request, std::thread::current()))),
            Self::Building { early_requests, .. } | Self::Preparing { early_requests, .. } => {
                early_requests.push(request)
            }
            Self::OnOwnersThread(stepper) => return Some(serve(&mut **stepper, request)),
            Self::Empty => {}
        }
        None
    }

    /// Moves the stepper's preparation along, and adds what has been answered to `answers`.
    pub fn collect(&mut self, answers: &mut VecDeque<Answer>, preparation: &Task, all_events: bool) -> Result<()> {
        if let Self::OnOwnThread { answers: sent, .. } = self {
            answers.extend(try_receive(sent)?);
        }
        *self = match std::mem::replace(self, Self::Empty) {
            Self::Building { gpu, job, early_requests } => match job.poll().transpose()? {
                // An empty submission sends what has been uploaded.
                Some(stepper) => Self::Preparing { stepper, part: gpu.fence(), early_requests },
                None => Self::Building { gpu, job, early_requests },
            },
            Self::Preparing { mut stepper, part, early_requests } if part.is_ready() => {
                if let ((), Some(device_time)) = part.wait_timed()? {
                    log::debug!("Preparing on the device: {:.4} s", device_time.as_secs_f64());
                }
                if let Some(part) = stepper.prepare(preparation) {
                    Self::Preparing { stepper, part, early_requests }
                } else {
                    answers.push_back(Answer::Ready { max_batch_steps: stepper.max_batch_steps(all_events) });
                    answers.extend(early_requests.into_iter().map(|request| serve(&mut *stepper, request)));
                    Self::OnOwnersThread(stepper)
                }
            }
            unchanged => unchanged,
        };
        Ok(())
    }
}
