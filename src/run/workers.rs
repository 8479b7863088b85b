//! Tandem's worker threads: starting them, sleeping until they have news, and waiting for them to end.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use crate::gpu::Gpu;

/// The longest that a `wait` sleeps, so that its caller still notices Ctrl-C and redraws its progress.
const MAX_SLEEP: Duration = Duration::from_millis(50);
/// How long a shutdown waits for work that does not notice being cancelled.
const MAX_SHUTDOWN_WAIT: Duration = Duration::from_secs(2);

static WORKERS: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());
/// The id of the process that started [`WORKERS`].
static WORKERS_PROCESS: AtomicU32 = AtomicU32::new(0);

/// Joins the workers that have ended, and gives those that are left.
fn running_workers() -> MutexGuard<'static, Vec<JoinHandle<()>>> {
    let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
    if WORKERS_PROCESS.swap(std::process::id(), Ordering::Relaxed) != std::process::id() {
        // A forked process has none of its parent's threads, and their handles may come to mean its own.
        std::mem::forget(std::mem::take(&mut *workers));
    }
    for worker in workers.extract_if(.., |worker| worker.is_finished()) {
        // A worker's panic has been printed, and whoever waited for it has been told.
        let _ = worker.join();
    }
    workers
}

/// Starts a thread that [`wait_for_workers`] knows of.
pub(super) fn spawn_worker(work: impl FnOnce() + Send + 'static) {
    let worker = std::thread::spawn(work);
    running_workers().push(worker);
}

/// Starts a thread of a rayon pool, so that [`wait_for_workers`] knows of it.
pub(super) fn spawn_pool_thread(thread: rayon::ThreadBuilder) -> std::io::Result<()> {
    let builder = std::thread::Builder::new().name(thread.name().unwrap_or_default().to_owned());
    let worker = builder.spawn(|| thread.run())?;
    running_workers().push(worker);
    Ok(())
}

/// Waits a short while for every worker to end. Call it before the process ends.
///
/// A thread may be the last to hold the device, or may still have to free what the driver keeps for it, and either
/// crashes while the process unloads that driver.
pub fn wait_for_workers() {
    wait_until(MAX_SHUTDOWN_WAIT, || running_workers().is_empty());
}

/// Waits a short while until no worker holds `gpu`, so that the caller's thread is the one that closes it.
pub fn wait_for_release(gpu: &Gpu) {
    wait_until(MAX_SHUTDOWN_WAIT, || gpu.is_last_handle());
}

pub(super) fn wait_until(limit: Duration, is_over: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_over() && started.elapsed() < limit {
        sleep_briefly();
    }
}

/// Sleeps for a millisecond, between polls of work that wakes nobody when it ends.
pub fn sleep_briefly() {
    std::thread::park_timeout(Duration::from_millis(1));
}

/// Sleeps until a worker has something for this thread, or for a short while.
pub fn sleep_until_woken() {
    std::thread::park_timeout(MAX_SLEEP);
}

/// The next message of a worker, if it has sent one. A worker that is gone without a word has panicked.
pub(super) fn try_receive<T>(receiver: &Receiver<T>) -> Result<Option<T>> {
    match receiver.try_recv() {
        Ok(message) => Ok(Some(message)),
        Err(TryRecvError::Empty) => Ok(None),
        Err(TryRecvError::Disconnected) => Err(anyhow!("a worker thread failed; this is a bug in Tandem")),
    }
}
