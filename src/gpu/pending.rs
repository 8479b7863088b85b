//! Results that arrive later, so that the window's thread never has to block on the device.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::clock_check::Reading;
use super::polled_future::{PolledFuture, yield_once};
use super::readback::Readback;
use super::timer::TimestampPair;
use super::{AdapterClass, DeviceTime, Gpu, Traffic};
use crate::error::lock;

/// How long [`Pending::wait_briefly`] blocks at most, so that its caller still notices Ctrl-C.
const MAX_SLEEP_TIME: Duration = Duration::from_millis(100);
/// Waking a thread takes as long as a small batch, so [`Pending::wait_briefly`] first spins for this long.
const SPIN_TIME: Duration = Duration::from_micros(250);
/// A future cannot say which submission it waits for, so it is polled at this interval.
const FUTURE_POLL_INTERVAL: Duration = Duration::from_micros(20);
const WORKER_POLL_INTERVAL: Duration = Duration::from_micros(100);

/// A submission's timestamps on their way to the host.
pub(super) struct Timestamps {
    pub pairs: Readback,
    /// The shader that each pair of timestamps timed. If this is empty, one pair brackets the whole submission.
    pub shader_paths: Vec<&'static str>,
    pub submitted_at: Instant,
    /// The last timestamp that had been read by then.
    pub latest_tick: u64,
}

struct Submission {
    gpu: Gpu,
    index: wgpu::SubmissionIndex,
    is_done: Arc<AtomicBool>,
    timestamps: Option<Timestamps>,
}

/// What a [`Pending`] waits for.
enum Source {
    /// Nothing: the value or the error is already there.
    Ready,
    Submission(Submission),
    Future(Box<RefCell<PolledFuture>>),
}

/// A value that the device may still be working on. CPU code returns one that is ready.
pub struct Pending<T> {
    source: Source,
    /// Produces the value, once the source has finished.
    finish: Box<dyn FnOnce() -> Result<T> + Send>,
}

impl<T: Send + 'static> Pending<T> {
    pub fn ready(value: T) -> Self {
        Self { source: Source::Ready, finish: Box::new(|| Ok(value)) }
    }

    pub fn failed(error: anyhow::Error) -> Self {
        Self { source: Source::Ready, finish: Box::new(|| Err(error)) }
    }

    /// The result of `work`, which may await other pending values through [`Self::wait_async`]. The work runs only
    /// within calls that ask whether it is ready, or that wait for it.
    pub fn from_future(work: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        let (sender, receiver) = std::sync::mpsc::channel();
        let future = PolledFuture::new(async move { drop(sender.send(work.await)) });
        Self { source: Source::Future(Box::new(RefCell::new(future))), finish: Box::new(move || receiver.try_recv()?) }
    }

    /// What `convert` makes of the value.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U + Send + 'static) -> Pending<U> {
        let Self { source, finish } = self;
        Pending { source, finish: Box::new(|| finish().map(convert)) }
    }

    /// The values of all `parts`. At most one is decoded in each poll, so that no poll takes long.
    pub fn all(mut parts: Vec<Self>) -> Pending<Vec<T>> {
        if parts.len() == 1 {
            return parts.remove(0).map(|value| vec![value]);
        }
        Pending::from_future(async move {
            let mut values = Vec::new();
            for part in parts {
                values.push(part.wait_async().await?);
                yield_once().await;
            }
            Ok(values)
        })
    }

    /// The value as a future, to be awaited within [`Self::from_future`]. It wakes no executor.
    pub fn wait_async(self) -> impl Future<Output = Result<T>> {
        let mut awaited = Some(self);
        std::future::poll_fn(move |_| match awaited.take_if(|pending| pending.is_ready()) {
            Some(ready) => Poll::Ready(ready.wait()),
            None => Poll::Pending,
        })
    }
}

impl<T> Pending<T> {
    /// The value that `decode` makes of the words of `readbacks`, once the submission just made, `index`, has finished.
    pub(super) fn of_submission<const N: usize>(
        gpu: Gpu,
        index: wgpu::SubmissionIndex,
        readbacks: [Readback; N],
        timestamps: Option<Timestamps>,
        decode: impl FnOnce([Vec<u32>; N]) -> T + Send + 'static,
    ) -> Self {
        let is_done = Arc::new(AtomicBool::new(false));
        let signal = Arc::clone(&is_done);
        // wgpu runs this after the mappings of the same submission.
        gpu.queue.on_submitted_work_done(move || signal.store(true, Ordering::Release));

        let reader = gpu.clone();
        let finish = Box::new(move || {
            reader.check_health()?;
            let mut words = [const { Vec::new() }; N];
            for (words, readback) in words.iter_mut().zip(readbacks) {
                *words = readback.into_words(&reader)?;
            }
            Ok(decode(words))
        });
        Self { source: Source::Submission(Submission { gpu, index, is_done, timestamps }), finish }
    }

    /// Whether [`Self::wait`] would return at once, with the value or with the device's failure.
    pub fn is_ready(&self) -> bool {
        match &self.source {
            Source::Ready => true,
            Source::Submission(Submission { gpu, is_done, .. }) => {
                gpu.poll();
                is_done.load(Ordering::Acquire) || gpu.check_health().is_err()
            }
            Source::Future(future) => future.borrow_mut().poll(),
        }
    }

    /// What the work given to [`Self::from_future`] has asked of the device so far. Zero for any other pending value.
    pub fn future_traffic(&self) -> Traffic {
        match &self.source {
            Source::Future(future) => future.borrow().traffic,
            Source::Ready | Source::Submission(_) => Traffic::default(),
        }
    }

    /// Blocks until the value is ready, but only for a short while. Not for the window's thread.
    pub fn wait_briefly(&self) {
        match &self.source {
            Source::Ready => {}
            Source::Submission(submission) => self.spin_then_sleep(submission),
            Source::Future(_) => {
                if !self.is_ready() {
                    std::thread::sleep(FUTURE_POLL_INTERVAL);
                }
            }
        }
    }

    fn spin_then_sleep(&self, Submission { gpu, index, .. }: &Submission) {
        // A software adapter needs the core that spinning would take.
        let spin_time = if gpu.class() == AdapterClass::Software { Duration::ZERO } else { SPIN_TIME };
        let started = Instant::now();
        while !self.is_ready() {
            if started.elapsed() >= spin_time {
                gpu.poll_with(wgpu::PollType::Wait {
                    submission_index: Some(index.clone()),
                    timeout: Some(MAX_SLEEP_TIME),
                });
                return;
            }
        }
    }

    /// Waits for the value. It does not block if [`Self::is_ready`].
    pub fn wait(self) -> Result<T> {
        let (value, _) = self.wait_timed()?;
        Ok(value)
    }

    /// Waits for the value by polling, since a waiting poll would hold a lock that the window needs to present.
    pub fn wait_on_worker(self) -> Result<T> {
        while !self.is_ready() {
            std::thread::sleep(WORKER_POLL_INTERVAL);
        }
        self.wait()
    }

    /// Waits for the value, and also returns how long the device worked on it, if its timestamps are credible.
    pub fn wait_timed(self) -> Result<(T, Option<Duration>)> {
        let (value, time) = self.wait_with_dispatch_times()?;
        Ok((value, time.map(|time| time.total)))
    }

    /// Waits for the value, and also returns the device's time in total and, if they were timed, for each dispatch.
    pub fn wait_with_dispatch_times(self) -> Result<(T, Option<DeviceTime>)> {
        while !self.is_ready() {
            self.wait_briefly();
        }
        let finished_at = Instant::now();
        let value = (self.finish)()?;

        let Source::Submission(Submission { gpu, timestamps: Some(timestamps), .. }) = self.source else {
            return Ok((value, None));
        };
        let pairs: Vec<TimestampPair> = bytemuck::pod_collect_to_vec(&timestamps.pairs.into_words(&gpu)?);
        let reading = Reading {
            pair: [pairs[0][0], pairs[pairs.len() - 1][1]],
            nanoseconds_per_tick: gpu.queue.get_timestamp_period(),
            latest_tick: timestamps.latest_tick,
            wall_time: finished_at - timestamps.submitted_at,
        };
        let time = DeviceTime::from_timestamps(&pairs, timestamps.shader_paths, reading.nanoseconds_per_tick);
        let is_credible = lock(&gpu.clock_check).accept(reading);
        Ok((value, time.filter(|_| is_credible)))
    }
}
