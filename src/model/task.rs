//! Progress and cancellation of work on another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

pub use crate::geometry::Cancelled;

/// What long work is doing.
#[derive(Clone, Copy, Default)]
pub struct Stage {
    pub name: &'static str,
    /// The share of it that is done, where that is known.
    pub done: Option<f32>,
    began: Option<Instant>,
}

/// Shared between long work and whoever waits for it.
#[derive(Clone, Default)]
pub struct Task {
    cancelled: Arc<AtomicBool>,
    stage: Arc<Mutex<Stage>>,
}

impl Task {
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// Names what the work does next, unless it has been cancelled.
    pub fn begin(&self, name: &'static str) -> Result<(), Cancelled> {
        let before =
            std::mem::replace(&mut *self.locked_stage(), Stage { name, done: None, began: Some(Instant::now()) });
        if let Some(began) = before.began {
            log::debug!("{}: {:.3} s", before.name, began.elapsed().as_secs_f64());
        }
        self.check()
    }

    /// Takes the share of the stage that is done, and answers whether to go on.
    pub fn progress(&self) -> impl Fn(f32) -> bool + Sync {
        |done| {
            self.locked_stage().done = (done > 0.0).then_some(done.min(1.0));
            !self.is_cancelled()
        }
    }

    pub fn stage(&self) -> Stage {
        *self.locked_stage()
    }

    fn locked_stage(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
