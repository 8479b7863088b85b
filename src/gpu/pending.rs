//! Results that arrive later, read back through recycled staging buffers.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::device::lock;
use super::stages::Stages;
use super::{AdapterClass, Gpu, Read, Traffic};

/// Larger staging buffers serve a rare snapshot, and are freed at once.
const LARGEST_KEPT_BYTES: u64 = 4 << 20;
const MOST_KEPT: usize = 16;
const SMALLEST_BYTES: u64 = 256;
/// How long [`Pending::nap`] waits at most, so that its caller still notices Ctrl-C.
const LONGEST_NAP: Duration = Duration::from_millis(100);
/// Waking a thread takes as long as a small batch, so [`Pending::nap`] first stays awake for this long.
const VIGIL: Duration = Duration::from_micros(250);
/// Stages cannot say what they wait for, so they are looked at this often.
const STAGE_NAP: Duration = Duration::from_micros(20);

/// A copy on its way to the host.
pub(super) struct Staging {
    buffer: wgpu::Buffer,
    bytes: u64,
}

impl Staging {
    pub(super) fn copy(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        Read { buffer: source, offset, bytes }: Read,
    ) -> Self {
        let size = if bytes > LARGEST_KEPT_BYTES { bytes } else { bytes.next_power_of_two().max(SMALLEST_BYTES) };
        let mut spare = lock(&gpu.spare_staging);
        let buffer = match spare.iter().position(|buffer| buffer.size() == size) {
            Some(index) => spare.remove(index),
            None => gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("staging"),
                size,
                usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
        };
        encoder.copy_buffer_to_buffer(source, offset, &buffer, 0, bytes);
        // A failed mapping shows when the words are read.
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., |_| ());
        Self { buffer, bytes }
    }

    fn into_words(self, gpu: &Gpu) -> Result<Vec<u32>> {
        let mapped = self.buffer.get_mapped_range(..).map_err(|error| anyhow!("cannot read from the GPU: {error}"))?;
        let words = bytemuck::pod_collect_to_vec(&mapped[..self.bytes as usize]);
        drop(mapped);
        self.buffer.unmap();
        if self.buffer.size() <= LARGEST_KEPT_BYTES {
            let mut spare = lock(&gpu.spare_staging);
            if spare.len() == MOST_KEPT {
                spare.remove(0);
            }
            spare.push(self.buffer);
        }
        Ok(words)
    }
}

pub(super) struct Timestamps {
    pub ticks: Staging,
    /// The shader of each pair of ticks. With none, one pair brackets the submission.
    pub items: Vec<&'static str>,
}

/// How long the device worked on a submission.
pub struct DeviceTime {
    pub total: Duration,
    /// Each dispatch's shader and time, if they were timed apart.
    pub items: Vec<(&'static str, Duration)>,
}

struct Submission {
    gpu: Gpu,
    index: wgpu::SubmissionIndex,
    done: Arc<AtomicBool>,
    timestamps: Option<Timestamps>,
}

/// A value that the device may still be working on. CPU code returns one that is ready.
pub struct Pending<T> {
    submission: Option<Submission>,
    stages: Option<Box<RefCell<Stages>>>,
    finish: Box<dyn FnOnce() -> Result<T> + Send>,
}

impl<T: Send + 'static> Pending<T> {
    pub fn ready(value: T) -> Self {
        Self { submission: None, stages: None, finish: Box::new(|| Ok(value)) }
    }

    pub fn failed(error: anyhow::Error) -> Self {
        Self { submission: None, stages: None, finish: Box::new(|| Err(error)) }
    }

    /// The result of `work`, which may await other pending values. It starts when it is first asked after.
    pub fn staged(work: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        let (sender, receiver) = std::sync::mpsc::channel();
        let stages = Stages::new(async move { drop(sender.send(work.await)) });
        Self { submission: None, stages: Some(Box::new(stages.into())), finish: Box::new(move || receiver.try_recv()?) }
    }

    /// The value, within [`Self::staged`].
    pub fn arrival(self) -> impl Future<Output = Result<T>> {
        let mut awaited = Some(self);
        std::future::poll_fn(move |_| {
            awaited.take_if(|pending| pending.is_ready()).map_or(Poll::Pending, |ready| Poll::Ready(ready.wait()))
        })
    }
}

impl<T> Pending<T> {
    pub(super) fn submit<const N: usize>(
        gpu: Gpu,
        encoder: wgpu::CommandEncoder,
        copies: [Staging; N],
        timestamps: Option<Timestamps>,
        decode: impl FnOnce([Vec<u32>; N]) -> T + Send + 'static,
    ) -> Self {
        let index = gpu.queue.submit([encoder.finish()]);
        let done = Arc::new(AtomicBool::new(false));
        let signal = Arc::clone(&done);
        // wgpu runs this after the mappings of the same submission.
        gpu.queue.on_submitted_work_done(move || signal.store(true, Ordering::Release));

        let reader = gpu.clone();
        let finish = Box::new(move || {
            reader.health()?;
            let mut words = [const { Vec::new() }; N];
            for (words, copy) in words.iter_mut().zip(copies) {
                *words = copy.into_words(&reader)?;
            }
            Ok(decode(words))
        });
        Self { submission: Some(Submission { gpu, index, done, timestamps }), stages: None, finish }
    }

    /// Whether [`Self::wait`] would return at once, with the value or with the device's failure.
    pub fn is_ready(&self) -> bool {
        if let Some(stages) = &self.stages {
            return stages.borrow_mut().are_done();
        }
        self.submission.as_ref().is_none_or(|submission| {
            submission.gpu.poll();
            submission.done.load(Ordering::Acquire) || submission.gpu.health().is_err()
        })
    }

    /// What its stages have asked of the device.
    pub fn later_traffic(&self) -> Traffic {
        self.stages.as_ref().map(|stages| stages.borrow().traffic).unwrap_or_default()
    }

    /// Sleeps until the value is ready, or for a short while. Not for the window thread.
    pub fn nap(&self) {
        if self.stages.is_some() && !self.is_ready() {
            std::thread::sleep(STAGE_NAP);
        }
        let Some(Submission { gpu, index, .. }) = &self.submission else { return };
        // A software adapter needs the core.
        let vigil = if gpu.class() == AdapterClass::Software { Duration::ZERO } else { VIGIL };
        let started = Instant::now();
        while !self.is_ready() {
            if started.elapsed() >= vigil {
                gpu.poll_as(wgpu::PollType::Wait { submission_index: Some(index.clone()), timeout: Some(LONGEST_NAP) });
                return;
            }
        }
    }

    /// The value. Blocks unless [`Self::is_ready`].
    pub fn wait(self) -> Result<T> {
        Ok(self.wait_timed()?.0)
    }

    /// The value, and how long the device worked on it if the device's timestamps can be believed.
    pub fn wait_timed(self) -> Result<(T, Option<Duration>)> {
        self.wait_itemised().map(|(value, time)| (value, time.map(|time| time.total)))
    }

    /// The same in detail.
    pub fn wait_itemised(self) -> Result<(T, Option<DeviceTime>)> {
        while !self.is_ready() {
            self.nap();
        }
        let value = (self.finish)()?;
        let Some(Submission { gpu, timestamps: Some(timestamps), .. }) = self.submission else {
            return Ok((value, None));
        };
        let ticks: Vec<[u64; 2]> = bytemuck::pod_collect_to_vec(&timestamps.ticks.into_words(&gpu)?);
        let between = |[start, end]: [u64; 2]| elapsed(start, end, gpu.queue.get_timestamp_period());
        let items = timestamps.items.into_iter().zip(&ticks).filter_map(|(path, &pair)| Some((path, between(pair)?)));
        Ok((
            value,
            between([ticks[0][0], ticks[ticks.len() - 1][1]]).map(|total| DeviceTime { total, items: items.collect() }),
        ))
    }
}

/// Some drivers write zero or reversed timestamps.
fn elapsed(start: u64, end: u64, nanoseconds_per_tick: f32) -> Option<Duration> {
    (start != 0 && end > start)
        .then(|| Duration::from_nanos(((end - start) as f64 * f64::from(nanoseconds_per_tick)) as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_and_reversed_timestamps_are_rejected() {
        assert_eq!(elapsed(100, 350, 4.0), Some(Duration::from_micros(1)));
        assert_eq!([elapsed(0, 350, 4.0), elapsed(0, 0, 4.0), elapsed(350, 100, 4.0)], [None; 3]);
    }
}
