//! The threads and the device that the library computes on, and the caller's watch over long calls.

use std::ops::ControlFlow;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use anyhow::anyhow;

use super::error::Error;
use super::ops::Selector;
use crate::error::{ErrorKind, lock};
use crate::gpu::Gpu;
use crate::model::Task;
use crate::run::{self, gpu_refusal, wait_for_release};
use crate::select::Backend;

/// A watcher is called at about this interval, and not at all by a call that is shorter.
const WATCH_INTERVAL: Duration = Duration::from_millis(25);

/// How far a long call has got.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, such as "Reading the file" or "Stepping".
    pub stage: &'static str,
    /// The fraction of the stage that is done, where that is known.
    pub fraction: Option<f64>,
    /// The wall time since the call began.
    pub elapsed: Duration,
}

type Watcher = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// What the clones of a [`Machine`] share.
struct Shared {
    machine: run::Machine,
    /// A part of the name of the adapter to open. With none, it is the best.
    adapter: Option<String>,
    gpu_opening: Once,
    selector: Mutex<Selector>,
}

impl Drop for Shared {
    /// Closes the device on this thread, once the workers have let go.
    fn drop(&mut self) {
        if let Some(gpu) = self.machine.take_device(String::new()) {
            wait_for_release(&gpu);
        }
    }
}

/// CPU threads and a GPU, which is opened when it is first needed. Clones share them, and so share compiled shaders.
#[derive(Clone)]
pub struct Machine {
    shared: Arc<Shared>,
    watcher: Option<Arc<Watcher>>,
}

impl Machine {
    /// A machine with so many `threads` for the parallel backend, or one for each logical core, and with the
    /// adapter whose name contains `adapter`, or the best.
    pub fn new(threads: Option<usize>, adapter: Option<&str>) -> Result<Self, Error> {
        if threads.is_some_and(|threads| !(1..=run::MAX_THREADS).contains(&threads)) {
            return Err(Error::bad_input(format!("threads must be from 1 to {}", run::MAX_THREADS)));
        }
        let machine =
            run::Machine::new(Err(anyhow!("it has not been opened")), threads).map_err(Error::from_backend)?;
        let adapter = adapter.map(str::to_owned);
        let shared = Shared { machine, adapter, gpu_opening: Once::new(), selector: Mutex::default() };
        let machine = Self { shared: Arc::new(shared), watcher: None };
        if machine.shared.adapter.is_some() {
            machine.with_gpu().gpu().map_err(|reason| Error::new(ErrorKind::BackendUnavailable, reason))?;
        }
        Ok(machine)
    }

    /// A machine that never opens a GPU. Whatever insists on one fails with `reason`.
    pub fn without_gpu(threads: Option<usize>, reason: &str) -> Result<Self, Error> {
        let machine = Self::new(threads, None)?;
        machine.shared.gpu_opening.call_once(|| drop(machine.shared.machine.take_device(reason.to_owned())));
        Ok(machine)
    }

    /// This machine, on which every long call reports to `watcher` many times a second, from the caller's thread.
    /// If that breaks, the call fails as [`ErrorKind::Interrupted`], and a simulation keeps the steps that it has taken.
    pub fn watched(self, watcher: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Arc::new(watcher)), ..self }
    }

    /// The threads of the parallel backend.
    pub fn threads(&self) -> usize {
        self.shared.machine.threads
    }

    /// The name of the GPU's adapter, which this opens. `None` if there is none.
    pub fn adapter(&self) -> Option<String> {
        self.with_gpu().gpu().ok().map(|gpu| gpu.title())
    }

    /// Whether a graphics driver may have been loaded. A process that is forked after that must not use a GPU.
    pub fn has_looked_for_gpu(&self) -> bool {
        self.shared.gpu_opening.is_completed()
    }

    /// Waits up to two seconds for the threads of dropped machines and simulations to end. A program that has
    /// interrupted work on a GPU calls this before it exits, since a driver may crash if it is unloaded while in use.
    pub fn wait_for_threads() {
        run::wait_for_workers();
    }

    /// The machine that runs are made on, with its device opened if it has one.
    pub(super) fn with_gpu(&self) -> &run::Machine {
        let Shared { machine, adapter, gpu_opening, .. } = &*self.shared;
        gpu_opening.call_once(|| machine.set_device(Gpu::headless(adapter.as_deref())));
        machine
    }

    /// A healthy device. One that has been lost is replaced.
    pub(super) fn gpu(&self) -> Result<Gpu, Error> {
        let machine = self.with_gpu();
        if machine.has_lost_device() && machine.release_device().is_some() {
            machine.replace_device(Gpu::headless(self.shared.adapter.as_deref()));
        }
        machine.gpu().map_err(|reason| Error::from_backend(gpu_refusal(&reason)))
    }

    /// Gives `action` what Auto has learned of the operations on this machine.
    pub(super) fn with_selector<T>(&self, action: impl FnOnce(&mut Selector) -> T) -> T {
        action(&mut lock(&self.shared.selector))
    }

    /// Begins to watch a call.
    pub(super) fn watch(&self) -> Watch {
        let now = Instant::now();
        Watch { watcher: self.watcher.clone(), began: now, last_report: now }
    }

    /// Runs `work` where rayon finds this machine's threads. Blocks.
    pub(super) fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.shared.machine.install_in_background_pool(work)
    }

    /// Runs `work` on the threads that `backend` has on the host, and watches it from this thread. If the watcher
    /// breaks, the work's task is cancelled.
    pub(super) fn run_watched<T: Send>(
        &self,
        backend: Backend,
        work: impl FnOnce(&Task) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let machine = self.shared.machine.clone();
        let pool = machine.pool_for(backend).map_err(Error::from_backend)?;
        let task = Task::with_device(move || machine.gpu()).for_backend(Some(backend));
        let mut watch = self.watch();

        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            let task = &task;
            scope.spawn(move |_| drop(sender.send(work(task))));
            loop {
                match receiver.recv_timeout(WATCH_INTERVAL) {
                    Ok(result) => return result,
                    // The work has panicked, and the end of the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => return Err(interruption()),
                    Err(RecvTimeoutError::Timeout) => {}
                }
                let stage = task.stage();
                watch.report(stage.name, stage.done.map(f64::from)).inspect_err(|_| task.cancel())?;
            }
        })
    }
}

fn interruption() -> Error {
    Error::new(ErrorKind::Interrupted, "interrupted")
}

/// The watch over one call.
pub(super) struct Watch {
    watcher: Option<Arc<Watcher>>,
    began: Instant,
    last_report: Instant,
}

impl Watch {
    /// Tells the watcher how far the call has got, if that is due. Fails if the watcher wants the call to stop.
    pub fn report(&mut self, stage: &'static str, fraction: Option<f64>) -> Result<(), Error> {
        let Some(watcher) = self.watcher.as_ref().filter(|_| self.last_report.elapsed() >= WATCH_INTERVAL) else {
            return Ok(());
        };
        let flow = watcher(Progress { stage, fraction, elapsed: self.began.elapsed() });
        self.last_report = Instant::now();
        if flow.is_break() { Err(interruption()) } else { Ok(()) }
    }
}
