//! One submission: dispatches that share a compute pass, or render passes, and then reads.

use bytemuck::Pod;

use super::buffers::TABLE_ROW_BYTES;
use super::pending::{Pending, Staging, Timestamps};
use super::{Gpu, Kernel, tally};

/// Threads in a workgroup of every per-item kernel; `GROUP_SIZE` in `common/dispatch.wgsl`.
pub const GROUP_SIZE: usize = 128;
/// The most workgroups along one axis that every adapter accepts.
const MAX_GROUPS_PER_AXIS: usize = 65_535;
const TIMESTAMP_BYTES: u64 = 2 * size_of::<u64>() as u64;

/// Where dispatches are timed apart, only the first so many of a submission are.
const MOST_ITEMS: u32 = 2048;

/// Pairs of timestamps. The queue is ordered, so all submissions share the one pair that brackets them.
#[derive(Clone)]
pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Timer {
    pub(super) fn new(device: &wgpu::Device, pairs: u32) -> Self {
        let label = Some("timestamps");
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        Self {
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label,
                ty: wgpu::QueryType::Timestamp,
                count: 2 * pairs,
            }),
            resolved: device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size: u64::from(pairs) * TIMESTAMP_BYTES,
                usage,
                mapped_at_creation: false,
            }),
        }
    }
}

/// A part of a buffer, to be copied to the host.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub(super) buffer: &'a wgpu::Buffer,
    pub(super) offset: u64,
    pub(super) bytes: u64,
}

impl<'a> Read<'a> {
    /// The first `count` values of `buffer`.
    pub fn of<T: Pod>(buffer: &'a wgpu::Buffer, count: usize) -> Self {
        Self::part::<T>(buffer, 0..count)
    }

    pub fn part<T: Pod>(buffer: &'a wgpu::Buffer, values: std::ops::Range<usize>) -> Self {
        Self { buffer, offset: (values.start * size_of::<T>()) as u64, bytes: (values.len() * size_of::<T>()) as u64 }
    }
}

/// Commands being recorded for one submission.
pub struct Work {
    gpu: Gpu,
    // Declared before the encoder, so that it is dropped first.
    compute: Option<wgpu::ComputePass<'static>>,
    encoder: wgpu::CommandEncoder,
    has_passes: bool,
    timer: Option<Timer>,
    /// The shader of each dispatch, where they are timed apart.
    items: Option<Vec<&'static str>>,
}

impl Gpu {
    /// Is ready once all that has been submitted so far is done.
    pub fn fence(&self) -> Pending<()> {
        self.work("fence").submit_and_read([], |[]| ())
    }

    /// Submits one dispatch with a thread for each of `items`, whose end nobody waits for.
    pub fn run_each(&self, kernel: &Kernel, items: usize) {
        let mut work = self.work(kernel.path);
        work.each(kernel, items);
        work.submit();
    }

    pub fn work(&self, label: &str) -> Work {
        let encoder = self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) });
        let items = (tally::itemises() && self.timer.is_some()).then(Vec::new);
        let timer = items.as_ref().map(|_| Timer::new(&self.device, MOST_ITEMS)).or_else(|| self.timer.clone());
        Work { gpu: self.clone(), compute: None, encoder, has_passes: false, timer, items }
    }
}

impl Work {
    /// Runs `kernel` with a thread for each of `items`.
    pub fn each(&mut self, kernel: &Kernel, items: usize) {
        self.dispatch(kernel, items.div_ceil(GROUP_SIZE), &[]);
    }

    /// Like [`Self::each`], with `row` of the kernel's table.
    pub fn each_with_row(&mut self, kernel: &Kernel, items: usize, row: usize) {
        self.groups_with_row(kernel, items.div_ceil(GROUP_SIZE), row);
    }

    /// Runs `groups` workgroups of `kernel`.
    pub fn groups(&mut self, kernel: &Kernel, groups: usize) {
        self.dispatch(kernel, groups, &[]);
    }

    /// Like [`Self::groups`], with `row` of the kernel's table.
    pub fn groups_with_row(&mut self, kernel: &Kernel, groups: usize, row: usize) {
        self.dispatch(kernel, groups, &[(row * TABLE_ROW_BYTES) as u32]);
    }

    /// Folds a count beyond one axis into rows; `common/dispatch.wgsl` unfolds it.
    fn dispatch(&mut self, kernel: &Kernel, groups: usize, offsets: &[u32]) {
        let rows = groups.div_ceil(MAX_GROUPS_PER_AXIS).max(1);
        tally::count(|traffic| traffic.dispatches += 1);
        let (mut first, mut last) = (self.first_timestamp(), 1);
        if let Some(items) = self.items.as_mut().filter(|items| items.len() < MOST_ITEMS as usize) {
            let start = 2 * items.len() as u32;
            (first, last, self.compute) = (Some(start), start + 1, None);
            items.push(kernel.path);
        }
        let pass = self.compute.get_or_insert_with(|| {
            let timestamp_writes = self.timer.as_ref().map(|timer| wgpu::ComputePassTimestampWrites {
                query_set: &timer.queries,
                beginning_of_pass_write_index: first,
                end_of_pass_write_index: Some(last),
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            self.encoder.begin_compute_pass(&descriptor).forget_lifetime()
        });
        pass.set_pipeline(&kernel.pipeline);
        pass.set_bind_group(0, &kernel.bind_group, offsets);
        pass.dispatch_workgroups(groups.div_ceil(rows) as u32, rows as u32, 1);
    }

    /// Begins a render pass that counts towards this submission's time.
    pub fn render(&mut self, descriptor: wgpu::RenderPassDescriptor) -> wgpu::RenderPass<'static> {
        self.compute = None;
        let first = self.first_timestamp();
        let timestamp_writes = self.timer.as_ref().map(|timer| wgpu::RenderPassTimestampWrites {
            query_set: &timer.queries,
            beginning_of_pass_write_index: first,
            end_of_pass_write_index: Some(1),
        });
        let descriptor = wgpu::RenderPassDescriptor { timestamp_writes, ..descriptor };
        self.encoder.begin_render_pass(&descriptor).forget_lifetime()
    }

    /// The encoder, for copies and clears between passes.
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.compute = None;
        &mut self.encoder
    }

    /// Only the first pass starts the clock; each pass stops it again.
    fn first_timestamp(&mut self) -> Option<u32> {
        let is_first = !std::mem::replace(&mut self.has_passes, true);
        is_first.then_some(0)
    }

    /// Submits work whose end nobody waits for.
    pub fn submit(mut self) {
        self.compute = None;
        tally::count(|traffic| traffic.submits += 1);
        self.gpu.queue.submit([self.encoder.finish()]);
    }

    /// Submits, and once the device has finished gives the words of `reads` to `decode`.
    pub fn submit_and_read<T, const N: usize>(
        mut self,
        reads: [Read; N],
        decode: impl FnOnce([Vec<u32>; N]) -> T + Send + 'static,
    ) -> Pending<T> {
        self.compute = None;
        tally::count(|traffic| {
            traffic.submits += 1;
            traffic.bytes_fetched += reads.iter().map(|read| read.bytes).sum::<u64>();
        });
        let Self { gpu, mut encoder, has_passes, timer, items, .. } = self;
        let timestamps = timer.filter(|_| has_passes).map(|timer| {
            let items = items.unwrap_or_default();
            let pairs = items.len().max(1) as u32;
            encoder.resolve_query_set(&timer.queries, 0..2 * pairs, &timer.resolved, 0);
            Timestamps {
                ticks: Staging::copy(&gpu, &mut encoder, Read::of::<[u64; 2]>(&timer.resolved, pairs as usize)),
                items,
            }
        });
        let copies = reads.map(|read| Staging::copy(&gpu, &mut encoder, read));
        Pending::submit(gpu, encoder, copies, timestamps, decode)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;

    #[test]
    fn the_shaders_use_the_same_group_size() {
        assert_eq!(constant("common/dispatch.wgsl", "GROUP_SIZE"), GROUP_SIZE as f64);
    }
}
