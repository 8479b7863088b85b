//! Recording one submission: dispatches or render passes, and then reads.
//!
//! Consecutive dispatches share one compute pass, which ends when anything else is recorded.

use super::kernel::TABLE_ROW_BYTES;
use super::pending::{Pending, Timestamps};
use super::readback::{Read, Readback};
use super::timer::{Timer, TimestampPair};
use super::{Gpu, Kernel, traffic};

/// Threads in a workgroup of every per-item kernel; `GROUP_SIZE` in `common/dispatch.wgsl`.
pub const GROUP_SIZE: usize = 128;
/// The most workgroups along one axis that every adapter accepts.
const MAX_GROUPS_PER_AXIS: usize = 65_535;
/// When dispatches are timed separately, only this many of a submission are.
const MAX_TIMED_DISPATCHES: u32 = 2048;
/// The index of the timestamp query that marks the start of a submission that is timed as a whole.
const SUBMISSION_START_QUERY: u32 = 0;
/// The index of the timestamp query that marks the end of a submission that is timed as a whole.
const SUBMISSION_END_QUERY: u32 = 1;

/// Commands being recorded for one submission.
pub struct Work {
    gpu: Gpu,
    /// The open compute pass. It is declared before the encoder, so that it is dropped first.
    compute_pass: Option<wgpu::ComputePass<'static>>,
    encoder: wgpu::CommandEncoder,
    has_passes: bool,
    timer: Option<Timer>,
    /// The shader path of each dispatch so far. `None` unless dispatches are timed separately.
    timed_shaders: Option<Vec<&'static str>>,
}

impl Gpu {
    /// A value that becomes ready once everything submitted so far has finished.
    pub fn fence(&self) -> Pending<()> {
        self.work("fence").submit_and_read([], |[]| ())
    }

    /// Submits one dispatch of `kernel` with a thread for each of `items`, and does not wait for it.
    pub fn run_each(&self, kernel: &Kernel, items: usize) {
        let mut work = self.work(kernel.path);
        work.each(kernel, items);
        work.submit();
    }

    /// Begins to record a submission. `label` names it in wgpu's errors and in GPU debuggers.
    pub fn work(&self, label: &str) -> Work {
        let encoder = self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) });
        let times_each_dispatch = traffic::times_each_dispatch() && self.timer.is_some();
        let timer =
            if times_each_dispatch { Some(Timer::new(&self.device, MAX_TIMED_DISPATCHES)) } else { self.timer.clone() };
        let timed_shaders = times_each_dispatch.then(Vec::new);
        Work { gpu: self.clone(), compute_pass: None, encoder, has_passes: false, timer, timed_shaders }
    }
}

impl Work {
    /// Runs `kernel` with a thread for each of `items`.
    pub fn each(&mut self, kernel: &Kernel, items: usize) {
        self.dispatch(kernel, items.div_ceil(GROUP_SIZE), &[]);
    }

    /// Runs `kernel` with a thread for each of `items`, and with `row` of its table as its uniform.
    pub fn each_with_row(&mut self, kernel: &Kernel, items: usize, row: usize) {
        self.groups_with_row(kernel, items.div_ceil(GROUP_SIZE), row);
    }

    /// Runs `groups` workgroups of `kernel`.
    pub fn groups(&mut self, kernel: &Kernel, groups: usize) {
        self.dispatch(kernel, groups, &[]);
    }

    /// Runs `groups` workgroups of `kernel`, with `row` of its table as its uniform.
    pub fn groups_with_row(&mut self, kernel: &Kernel, groups: usize, row: usize) {
        self.dispatch(kernel, groups, &[(row * TABLE_ROW_BYTES) as u32]);
    }

    /// Records a dispatch. More workgroups than one axis allows are folded into a 2D grid, which `group_index` in
    /// `common/dispatch.wgsl` unfolds.
    fn dispatch(&mut self, kernel: &Kernel, groups: usize, dynamic_offsets: &[u32]) {
        let rows = groups.div_ceil(MAX_GROUPS_PER_AXIS).max(1);
        traffic::record(|traffic| traffic.dispatches += 1);

        let mut start_query = self.begin_timed_pass();
        let mut end_query = SUBMISSION_END_QUERY;
        if let Some(timed_shaders) = &mut self.timed_shaders
            && timed_shaders.len() < MAX_TIMED_DISPATCHES as usize
        {
            // Timestamps are written at the ends of a pass, so this dispatch needs a new pass.
            self.compute_pass = None;
            let pair_start = 2 * timed_shaders.len() as u32;
            start_query = Some(pair_start);
            end_query = pair_start + 1;
            timed_shaders.push(kernel.path);
        }

        let pass = self.compute_pass.get_or_insert_with(|| {
            let timestamp_writes = self.timer.as_ref().map(|timer| wgpu::ComputePassTimestampWrites {
                query_set: &timer.queries,
                beginning_of_pass_write_index: start_query,
                end_of_pass_write_index: Some(end_query),
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            self.encoder.begin_compute_pass(&descriptor).forget_lifetime()
        });
        pass.set_pipeline(&kernel.pipeline);
        pass.set_bind_group(0, &kernel.bind_group, dynamic_offsets);
        pass.dispatch_workgroups(groups.div_ceil(rows) as u32, rows as u32, 1);
    }

    /// Begins a render pass that counts towards this submission's time.
    pub fn render(&mut self, descriptor: wgpu::RenderPassDescriptor) -> wgpu::RenderPass<'static> {
        self.compute_pass = None;
        let start_query = self.begin_timed_pass();
        let timestamp_writes = self.timer.as_ref().map(|timer| wgpu::RenderPassTimestampWrites {
            query_set: &timer.queries,
            beginning_of_pass_write_index: start_query,
            end_of_pass_write_index: Some(SUBMISSION_END_QUERY),
        });
        let descriptor = wgpu::RenderPassDescriptor { timestamp_writes, ..descriptor };
        self.encoder.begin_render_pass(&descriptor).forget_lifetime()
    }

    /// The encoder, for copies and clears between passes.
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.compute_pass = None;
        &mut self.encoder
    }

    /// Notes that the submission has a pass, and returns the query that the pass's start must write. Only the first
    /// pass writes the start time, whereas every pass overwrites the end time.
    fn begin_timed_pass(&mut self) -> Option<u32> {
        let is_first = !self.has_passes;
        self.has_passes = true;
        is_first.then_some(SUBMISSION_START_QUERY)
    }

    /// Submits the work, with no way to wait for it.
    pub fn submit(mut self) {
        self.compute_pass = None;
        traffic::record(|traffic| traffic.submits += 1);
        self.gpu.queue.submit([self.encoder.finish()]);
    }

    /// Submits the work. The pending value is what `decode` makes of the words of `reads`, once the work has finished.
    pub fn submit_and_read<T, const N: usize>(
        mut self,
        reads: [Read; N],
        decode: impl FnOnce([Vec<u32>; N]) -> T + Send + 'static,
    ) -> Pending<T> {
        self.compute_pass = None;
        traffic::record(|traffic| {
            traffic.submits += 1;
            traffic.bytes_fetched += reads.iter().map(|read| read.bytes).sum::<u64>();
        });

        let Self { gpu, mut encoder, has_passes, timer, timed_shaders, .. } = self;
        let mut timestamps = None;
        if has_passes && let Some(timer) = timer {
            let shader_paths = timed_shaders.unwrap_or_default();
            let pair_count = shader_paths.len().max(1);
            encoder.resolve_query_set(&timer.queries, 0..2 * pair_count as u32, &timer.resolved, 0);
            let pairs = Readback::encode(&gpu, &mut encoder, Read::of::<TimestampPair>(&timer.resolved, pair_count));
            timestamps = Some(Timestamps { pairs, shader_paths });
        }

        let readbacks = reads.map(|read| Readback::encode(&gpu, &mut encoder, read));
        Pending::submit(gpu, encoder, readbacks, timestamps, decode)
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
