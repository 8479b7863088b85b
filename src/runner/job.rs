//! Long work on another thread.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::Machine;
use crate::gpu::Gpu;
use crate::model::{Stage, Task};

/// The longest that a `wait` sleeps, so that its caller still notices Ctrl-C and redraws its progress.
const LONGEST_SLEEP: Duration = Duration::from_millis(50);

/// How long [`wait_for_workers`] gives work that does not notice being cancelled.
const LONGEST_FAREWELL: Duration = Duration::from_secs(2);

static WORKERS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());

/// Adds `new` to the workers, joins those that are done, and gives how many are left.
fn tend_workers(new: Option<JoinHandle<()>>) -> usize {
    let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
    workers.extend(new);
    // A worker's panic has been printed, and whoever waited for it has been told.
    workers.extract_if(.., |worker| worker.is_finished()).for_each(|worker| drop(worker.join()));
    workers.len()
}

/// Starts a thread that [`wait_for_workers`] knows of.
pub(super) fn spawn_worker(work: impl FnOnce() + Send + 'static) {
    tend_workers(Some(std::thread::spawn(work)));
}

/// The same for a thread of a pool.
pub(super) fn spawn_pool_thread(thread: rayon::ThreadBuilder) -> std::io::Result<()> {
    let builder = std::thread::Builder::new().name(thread.name().unwrap_or_default().to_owned());
    tend_workers(Some(builder.spawn(|| thread.run())?));
    Ok(())
}

/// Call before the process ends. A thread may be the last to hold the device, or may still have to free what the driver
/// keeps for it, and either crashes while the process unloads that driver.
pub fn wait_for_workers() {
    wait_a_while_for(|| tend_workers(None) == 0);
}

/// The same for one device, in a process that may have other work.
pub fn wait_for_release(gpu: &Gpu) {
    wait_a_while_for(|| gpu.is_unshared());
}

fn wait_a_while_for(is_over: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_over() && started.elapsed() < LONGEST_FAREWELL {
        sleep_briefly();
    }
}

/// For work that wakes nobody when it ends.
pub(super) fn sleep_briefly() {
    std::thread::park_timeout(Duration::from_millis(1));
}

/// Sleeps until a worker has something for this thread, or for a short while.
pub(super) fn sleep_until_woken() {
    std::thread::park_timeout(LONGEST_SLEEP);
}

/// The next message of a worker, if it has sent one. A worker that is gone without a word has panicked.
pub(super) fn try_receive<T>(receiver: &Receiver<T>) -> Result<Option<T>> {
    match receiver.try_recv() {
        Ok(message) => Ok(Some(message)),
        Err(TryRecvError::Empty) => Ok(None),
        Err(TryRecvError::Disconnected) => Err(anyhow!("a worker thread failed; this is a bug in Tandem")),
    }
}

/// Work that gives one result. Dropping it cancels it.
pub struct Job<T> {
    task: Task,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(machine: &Machine, work: impl FnOnce(&Task) -> Result<T> + Send + 'static) -> Self {
        let pool = Arc::clone(&machine.loading);
        Self::spawn_outside_pools(move |task| pool.install(|| work(task)))
    }

    /// For work that waits for other work, and so must not hold a thread which that may need.
    pub fn spawn_outside_pools(work: impl FnOnce(&Task) -> Result<T> + Send + 'static) -> Self {
        let task = Task::default();
        let worker_task = task.clone();
        let (sender, result) = channel();
        let owner = std::thread::current();
        spawn_worker(move || {
            // Nobody listens once the job has been dropped.
            let _ = sender.send(work(&worker_task));
            owner.unpark();
        });
        Self { task, result }
    }

    /// What the work is doing now.
    pub fn stage(&self) -> Stage {
        self.task.stage()
    }

    /// The result, once.
    pub fn poll(&self) -> Option<Result<T>> {
        try_receive(&self.result).unwrap_or_else(|error| Some(Err(error)))
    }

    pub fn wait(self) -> Result<T> {
        loop {
            match self.poll() {
                Some(result) => return result,
                None => sleep_until_woken(),
            }
        }
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.task.cancel();
    }
}
