//! Keeping a GPU at full speed between its turns.
//!
//! In a race that is slowed down to be watched, the GPU is mostly idle. Its small dispatches then take two or three
//! times as long as in a benchmark. They do not if it is kept busy, even with work that occupies only one thread.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::gpu::{Bind, Gpu, Kernel, Pending, Read};

/// The GPU is taken to be at full speed after this long under load.
const WAKING_TIME: Duration = Duration::from_millis(500);
/// The load ends this long after it was last asked for, as when the race is paused.
const LINGERING_TIME: Duration = Duration::from_secs(2);

pub struct IdleLoad {
    gpu: Gpu,
    kernel: Kernel,
    value: wgpu::Buffer,
    in_flight: Option<Pending<()>>,
    started: Instant,
    last_wanted: Instant,
}

impl IdleLoad {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let (kernel, value) = gpu.with_error_scopes(|| {
            let value = gpu.zeroed::<u32>("idle load", 1);
            Ok((gpu.kernel("benchmark/keep_busy.wgsl", &[Bind::Output(&value)])?, value))
        })?;
        let now = Instant::now();
        Ok(Self { gpu: gpu.clone(), kernel, value, in_flight: None, started: now, last_wanted: now })
    }

    /// Notes that the race is still going on.
    pub fn renew(&mut self) {
        self.last_wanted = Instant::now();
    }

    pub fn has_expired(&self) -> bool {
        self.last_wanted.elapsed() > LINGERING_TIME
    }

    /// Whether the GPU should be at full speed by now.
    pub fn has_woken_the_gpu(&self) -> bool {
        self.started.elapsed() > WAKING_TIME
    }

    /// Whether none of the load is on the GPU.
    pub fn is_drained(&self) -> bool {
        self.in_flight.as_ref().is_none_or(Pending::is_ready)
    }

    /// Sends the GPU a few more milliseconds of work, if it has finished the last.
    pub fn top_up(&mut self) {
        if self.is_drained() && self.gpu.check_health().is_ok() {
            let mut work = self.gpu.work("idle load");
            work.each(&self.kernel, 1);
            self.in_flight = Some(work.submit_and_read([Read::of::<u32>(&self.value, 1)], drop));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::gpus;

    #[test]
    fn the_load_computes_something_and_then_drains() {
        for gpu in gpus() {
            let mut load = IdleLoad::new(gpu).unwrap();
            load.top_up();
            let read = gpu.work("read").submit_and_read([Read::of::<u32>(&load.value, 1)], |[words]| words[0]);
            assert!(read.wait().unwrap() != 0 && load.is_drained());
        }
    }
}
