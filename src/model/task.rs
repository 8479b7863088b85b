//! Progress and cancellation of work on another thread.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

pub use crate::geometry::Cancelled;
use crate::gpu::Gpu;
use crate::select::Backend;

/// Gives the machine's device, or why there is none. It is asked late, so that a task keeps no lost device open.
type DeviceSource = Arc<dyn Fn() -> Result<Gpu, String> + Send + Sync>;

/// The part of a long job that is under way, such as reading a file.
#[derive(Clone, Copy, Default)]
pub struct Stage {
    /// What the user is shown. Empty before the first stage.
    pub name: &'static str,
    /// The fraction of the stage that is done, where that is known.
    pub done: Option<f32>,
    began: Option<Instant>,
}

/// A handle that a long job shares with whoever waits for it. The job reports its progress, and the other side may
/// cancel it. Clones refer to the same job.
#[derive(Clone, Default)]
pub struct Task {
    cancelled: Arc<AtomicBool>,
    stage: Arc<Mutex<Stage>>,
    device: Option<DeviceSource>,
    forced_backend: Option<Backend>,
}

impl Task {
    /// A task whose job may compute on the device that `source` gives.
    pub fn with_device(source: impl Fn() -> Result<Gpu, String> + Send + Sync + 'static) -> Self {
        Self { device: Some(Arc::new(source)), ..Self::default() }
    }

    /// This task, for a user who has named `backend`, or has left the choice to Tandem.
    pub fn for_backend(&self, backend: Option<Backend>) -> Self {
        Self { forced_backend: backend, ..self.clone() }
    }

    /// The device that the job may compute on, or why there is none.
    pub fn gpu(&self) -> Result<Gpu, String> {
        self.device.as_ref().map_or_else(|| Err("no adapter was opened".to_owned()), |source| source())
    }

    /// The backend that the user has named, if any.
    pub fn forced_backend(&self) -> Option<Backend> {
        self.forced_backend
    }

    /// Asks the job to stop. It does so when it next checks.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Fails if the job has been cancelled, so that it can stop with `?`.
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// Starts the stage called `name`, and logs how long the last one took. Fails if the job has been cancelled.
    pub fn begin(&self, name: &'static str) -> Result<(), Cancelled> {
        let next = Stage { name, done: None, began: Some(Instant::now()) };
        let previous = std::mem::replace(&mut *self.locked_stage(), next);
        if let Some(began) = previous.began {
            log::debug!("{}: {:.3} s", previous.name, began.elapsed().as_secs_f64());
        }
        self.check()
    }

    /// A callback that takes the fraction of the stage that is done, and returns whether the job should go on.
    pub fn progress(&self) -> impl Fn(f32) -> bool + Sync {
        |done| {
            self.locked_stage().done = (done > 0.0).then_some(done.min(1.0));
            !self.is_cancelled()
        }
    }

    /// Counts the `total` parts of this stage, which any threads may finish in any order.
    pub fn counter(&self, total: usize) -> Counter<'_> {
        Counter { task: self, total, done: AtomicUsize::new(0) }
    }

    pub fn stage(&self) -> Stage {
        *self.locked_stage()
    }

    fn locked_stage(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Turns the finished parts of a stage into its progress.
pub struct Counter<'a> {
    task: &'a Task,
    total: usize,
    done: AtomicUsize,
}

impl Counter<'_> {
    /// The progress is reported about this many times, since that takes a lock.
    const REPORTS: usize = 200;

    /// Notes that a part is done. Fails if the job has been cancelled.
    pub fn count_one(&self) -> Result<(), Cancelled> {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if done.is_multiple_of(self.total.div_ceil(Self::REPORTS)) {
            self.task.progress()(done as f32 / self.total as f32);
        }
        self.task.check()
    }
}
