//! What a GPU step costs apart from its arithmetic. A batch's commands, and then its transfers too, are sent again with
//! a kernel that does nothing.

use std::time::Instant;

use anyhow::Result;

use crate::gpu::{Bind, Gpu, Kernel, Pending, Read};
use crate::model::Cost;

/// Each time is the median of this many trials.
const TRIALS: usize = 5;
/// The batches of a trial, where a run sends the next batch before the last has ended.
const OVERLAPPED_BATCHES: usize = 4;
/// More words than this are not moved. The time is scaled up instead.
const MAX_MOVED_WORDS: usize = 4 << 20;

/// The seconds of a step that do not go into computing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Overheads {
    /// Encoding, submitting and starting the dispatches, and waiting for the answer. It does not grow with the size.
    pub fixed: f64,
    /// Sending and fetching data.
    pub transfers: f64,
}

/// A batch with no arithmetic in it.
struct EmptyBatch {
    gpu: Gpu,
    kernel: Kernel,
    dispatches: u64,
    submits: u64,
    /// The buffer that is written and read.
    data: wgpu::Buffer,
}

impl EmptyBatch {
    /// Submits the batch, after sending `sent`. It ends by fetching so many words.
    fn submit(&self, sent: &[u32], fetched_words: usize) -> Pending<()> {
        if !sent.is_empty() {
            self.gpu.write(&self.data, sent);
        }
        for _ in 1..self.submits {
            self.gpu.work("empty submission").submit();
        }
        let mut work = self.gpu.work("empty batch");
        for _ in 0..self.dispatches {
            work.each(&self.kernel, 1);
        }
        work.submit_and_read([Read::of::<u32>(&self.data, fetched_words.max(1))], drop)
    }

    /// The median seconds of a batch, where `in_flight` are sent before any is waited for.
    async fn time(&self, in_flight: usize, sent: &[u32], fetched_words: usize) -> Result<f64> {
        let mut seconds = Vec::new();
        for _ in 0..TRIALS {
            let started = Instant::now();
            let batches: Vec<_> = (0..in_flight).map(|_| self.submit(sent, fetched_words)).collect();
            for batch in batches {
                batch.wait_async().await?;
            }
            seconds.push(started.elapsed().as_secs_f64() / in_flight as f64);
        }
        seconds.sort_by(f64::total_cmp);
        Ok(seconds[TRIALS / 2])
    }
}

/// Starts to measure the overheads of the batches that add up to `total`. `waits_for_each` says whether their run
/// waited for each batch before it sent the next.
pub(super) fn measure(gpu: &Gpu, total: Cost, waits_for_each: bool) -> Pending<Overheads> {
    let per_batch = |count: u64| count.div_ceil(total.batches.max(1));
    let words = [total.traffic.bytes_sent, total.traffic.bytes_fetched].map(|bytes| per_batch(bytes) as f64 / 4.0);
    let moved_fraction = (MAX_MOVED_WORDS as f64 / words[0].max(words[1])).min(1.0);
    let [sent_words, fetched_words] = words.map(|words| (words * moved_fraction) as usize);

    let gpu = gpu.clone();
    let dispatches = per_batch(total.traffic.dispatches);
    let submits = per_batch(total.traffic.submits);
    let steps_per_batch = total.steps as f64 / total.batches as f64;
    let in_flight = if waits_for_each { 1 } else { OVERLAPPED_BATCHES };
    Pending::from_future(async move {
        let (kernel, data) = gpu.with_error_scopes(|| {
            let count = gpu.zeroed::<u32>("count", 1);
            let data = gpu.zeroed::<u32>("moved data", sent_words.max(fetched_words).max(1));
            Ok((gpu.kernel("benchmark/count.wgsl", &[Bind::Output(&count)])?, data))
        })?;
        let batch = EmptyBatch { gpu, kernel, dispatches, submits, data };

        let fixed = batch.time(in_flight, &[], 0).await?;
        let with_transfers = batch.time(in_flight, &vec![1; sent_words], fetched_words).await?;
        let transfers = (with_transfers - fixed).max(0.0) / moved_fraction;
        Ok(Overheads { fixed: fixed / steps_per_batch, transfers: transfers / steps_per_batch })
    })
}
