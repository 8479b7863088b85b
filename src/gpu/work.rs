//! One submission: dispatches that share a compute pass, or render passes, and then reads.

use bytemuck::Pod;

use super::buffers::TABLE_ROW_BYTES;
use super::pending::{Pending, Staging};
use super::{Gpu, Kernel};

/// Threads in a workgroup of every per-item kernel; `GROUP_SIZE` in `common/dispatch.wgsl`.
const GROUP_SIZE: usize = 128;
/// The most workgroups along one axis that every adapter accepts.
const MAX_GROUPS_PER_AXIS: usize = 65_535;
const TIMESTAMP_BYTES: u64 = 2 * size_of::<u64>() as u64;

/// The two timestamps that bracket a submission. The queue is ordered, so all submissions share them.
pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Timer {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let label = Some("timestamps");
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        Self {
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label,
                ty: wgpu::QueryType::Timestamp,
                count: 2,
            }),
            resolved: device.create_buffer(&wgpu::BufferDescriptor {
                label,
                size: TIMESTAMP_BYTES,
                usage,
                mapped_at_creation: false,
            }),
        }
    }
}

/// The start of a buffer, to be copied to the host.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    buffer: &'a wgpu::Buffer,
    bytes: u64,
}

impl<'a> Read<'a> {
    /// The first `count` values of `buffer`.
    pub fn of<T: Pod>(buffer: &'a wgpu::Buffer, count: usize) -> Self {
        Self { buffer, bytes: (count * size_of::<T>()) as u64 }
    }
}

/// Commands being recorded for one submission.
pub struct Work {
    gpu: Gpu,
    // Declared before the encoder, so that it is dropped first.
    compute: Option<wgpu::ComputePass<'static>>,
    encoder: wgpu::CommandEncoder,
    has_passes: bool,
}

impl Gpu {
    pub fn work(&self, label: &str) -> Work {
        let encoder = self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) });
        Work { gpu: self.clone(), compute: None, encoder, has_passes: false }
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
        let first = self.first_timestamp();
        let pass = self.compute.get_or_insert_with(|| {
            let timestamp_writes = self.gpu.timer.as_ref().map(|timer| wgpu::ComputePassTimestampWrites {
                query_set: &timer.queries,
                beginning_of_pass_write_index: first,
                end_of_pass_write_index: Some(1),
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
        let timestamp_writes = self.gpu.timer.as_ref().map(|timer| wgpu::RenderPassTimestampWrites {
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
        self.gpu.queue.submit([self.encoder.finish()]);
    }

    /// Submits, and once the device has finished gives the words of `reads` to `decode`.
    pub fn submit_and_read<T, const N: usize>(
        mut self,
        reads: [Read; N],
        decode: impl FnOnce([Vec<u32>; N]) -> T + Send + 'static,
    ) -> Pending<T> {
        self.compute = None;
        let Self { gpu, mut encoder, has_passes, .. } = self;
        let timestamps = gpu.timer.as_ref().filter(|_| has_passes).map(|timer| {
            encoder.resolve_query_set(&timer.queries, 0..2, &timer.resolved, 0);
            Staging::copy(&gpu, &mut encoder, &timer.resolved, TIMESTAMP_BYTES)
        });
        let copies = reads.map(|read| Staging::copy(&gpu, &mut encoder, read.buffer, read.bytes));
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
