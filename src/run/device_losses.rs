//! Opening a device again after it is lost, which is ordinary: a laptop sleeps, or a driver restarts.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::workers::wait_until;
use crate::gpu::{Gpu, LostDevice};

/// A device is given up once it has been lost more often than this within [`LOSS_SPAN`].
const MAX_LOSSES: usize = 3;
const LOSS_SPAN: Duration = Duration::from_secs(60);
/// How long a worker is given to let go of a lost device. It cannot while it is compiling a shader.
const MAX_RELEASE_WAIT: Duration = Duration::from_secs(20);
/// An adapter may take a moment to come back, so opening is tried this often.
const MAX_ATTEMPTS: u32 = 6;
const PAUSE_BETWEEN_ATTEMPTS: Duration = Duration::from_millis(500);

/// A moment at which the device is destroyed on purpose, to test the recovery.
#[derive(Clone, Copy)]
pub enum PlannedLoss {
    AtStep(u64),
    AtTime(Instant),
}

impl PlannedLoss {
    fn is_due(self, step: u64) -> bool {
        match self {
            Self::AtStep(planned) => step >= planned,
            Self::AtTime(planned) => Instant::now() >= planned,
        }
    }
}

/// When the device has lately been lost.
#[derive(Default)]
pub struct DeviceLosses {
    times: Vec<Instant>,
    planned: Vec<PlannedLoss>,
}

impl DeviceLosses {
    pub fn plan(&mut self, losses: Vec<PlannedLoss>) {
        self.planned = losses;
    }

    /// Destroys `gpu` if a planned loss is due, now that the run is at `step`.
    pub fn destroy_if_planned(&mut self, gpu: &Gpu, step: u64) {
        if let Some(due) = self.planned.iter().position(|loss| loss.is_due(step))
            && gpu.probe_health().is_ok()
        {
            self.planned.remove(due);
            gpu.device.destroy();
        }
    }

    /// Counts a loss, and then tries `open` until it gives a device in place of `lost`, which the caller has let go of.
    /// Blocks for up to [`MAX_RELEASE_WAIT`] while a worker still holds `lost`, and then for a few seconds at most.
    pub fn reopen<T>(&mut self, lost: &LostDevice, mut open: impl FnMut() -> Result<T>) -> Result<T> {
        self.times.retain(|time| time.elapsed() < LOSS_SPAN);
        self.times.push(Instant::now());
        ensure!(self.times.len() <= MAX_LOSSES, "that is {} times within a minute", self.times.len());

        wait_until(MAX_RELEASE_WAIT, || !lost.is_held());
        if lost.is_held() {
            log::warn!("the lost device is still in use, so its adapter may not open again");
        }

        for _ in 1..MAX_ATTEMPTS {
            match open() {
                Ok(opened) => return Ok(opened),
                Err(error) => log::debug!("no new device yet: {error:#}"),
            }
            std::thread::sleep(PAUSE_BETWEEN_ATTEMPTS);
        }
        open()
    }

    /// Counts a loss, and opens the adapter of `lost` again, for work with no window.
    pub fn reopen_headless(&mut self, lost: &LostDevice) -> Result<Gpu> {
        self.reopen(lost, || Gpu::headless(Some(&lost.title)))
    }
}
