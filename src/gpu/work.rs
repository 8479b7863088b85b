//! Recording a piece of work: dispatches or render passes, and then reads.
//!
//! Consecutive dispatches share one compute pass, which ends when anything else is recorded. The work is usually one
//! submission. Where that could run for too long, it becomes several, and a long dispatch is cut into parts: see
//! `watchdog.rs`. Nothing is submitted before the end, so a buffer write lands before all of the work.

use std::time::Instant;

use super::kernel::TABLE_ROW_BYTES;
use super::pending::{Pending, Timestamps};
use super::readback::{Read, Readback};
use super::timer::{Timer, TimestampPair};
use super::watchdog::Budget;
use super::{Gpu, Kernel, ReferenceTime, traffic};

/// Threads in a workgroup of every per-item kernel; `GROUP_SIZE` in `common/dispatch.wgsl`.
pub const GROUP_SIZE: usize = 128;
/// The most workgroups along one axis that every adapter accepts.
const MAX_GROUPS_PER_AXIS: usize = 65_535;
/// The width that more workgroups than that are folded to; `GROUPS_PER_ROW` in `common/dispatch.wgsl`.
const GROUPS_PER_ROW: usize = 1024;
/// When dispatches are timed separately, only this many of them are.
const MAX_TIMED_DISPATCHES: u32 = 2048;
/// The index of the timestamp query that marks the start of work that is timed as a whole.
const START_QUERY: u32 = 0;
/// The index of the timestamp query that marks the end of work that is timed as a whole.
const END_QUERY: u32 = 1;
/// A dispatch counts as this many workgroups at least, since the next one has to wait for its end.
const MIN_COUNTED_GROUPS: usize = 32;
/// Reading a byte back counts as this, which is 5 GB/s on the slowest integrated GPU.
const READ_TIME_PER_BYTE: ReferenceTime = ReferenceTime { typical_nanos: 0.0, worst_case_nanos: 1e-3 };

/// The width and the height of a dispatch of at least `groups` workgroups.
fn fold(groups: usize) -> [u32; 2] {
    let sides =
        if groups <= MAX_GROUPS_PER_AXIS { [groups, 1] } else { [GROUPS_PER_ROW, groups.div_ceil(GROUPS_PER_ROW)] };
    sides.map(|side| side as u32)
}

struct Submission {
    encoder: wgpu::CommandEncoder,
    /// Where the part of a dispatch that this submission begins with starts, if it begins with one.
    first_group: Option<u32>,
}

impl Submission {
    fn new(gpu: &Gpu, label: &str) -> Self {
        let encoder = gpu.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) });
        Self { encoder, first_group: None }
    }

    fn submit(self, gpu: &Gpu) -> wgpu::SubmissionIndex {
        if let Some(first_group) = self.first_group {
            gpu.queue.write_buffer(&gpu.first_groups, TABLE_ROW_BYTES as u64, &first_group.to_ne_bytes());
        }
        traffic::record(|traffic| traffic.submits += 1);
        // wgpu makes the driver's command buffers in `finish`, so only one submission's ever wait.
        gpu.queue.submit([self.encoder.finish()])
    }
}

/// Commands being recorded.
pub struct Work {
    gpu: Gpu,
    label: &'static str,
    /// The open compute pass. It is declared before its encoder, so that it is dropped first.
    compute_pass: Option<wgpu::ComputePass<'static>>,
    current: Submission,
    earlier: Vec<Submission>,
    budget: Budget,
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

    /// Begins to record work on a thread that does not drive the runs. It is not timed, since the clock's checks expect
    /// the order of one thread. Wait for it with [`Pending::wait_on_worker`].
    pub fn work_on_worker(&self, label: &'static str) -> Work {
        Work { timer: None, timed_shaders: None, ..self.work(label) }
    }

    /// Begins to record some work. `label` names it in wgpu's errors and in GPU debuggers.
    pub fn work(&self, label: &'static str) -> Work {
        let shared_timer = self.trusted_timer();
        let times_each_dispatch = traffic::times_each_dispatch() && shared_timer.is_some();
        let timer =
            if times_each_dispatch { Some(Timer::new(&self.device, MAX_TIMED_DISPATCHES)) } else { shared_timer };
        Work {
            gpu: self.clone(),
            label,
            compute_pass: None,
            current: Submission::new(self, label),
            earlier: Vec::new(),
            budget: Budget::new(self.class()),
            has_passes: false,
            timer,
            timed_shaders: times_each_dispatch.then(Vec::new),
        }
    }
}

impl Work {
    /// Runs `kernel` with a thread for each of `items`.
    pub fn each(&mut self, kernel: &Kernel, items: usize) {
        self.groups(kernel, items.div_ceil(GROUP_SIZE));
    }

    /// Runs `kernel` with a thread for each of `items`, and with `row` of its table as its uniform.
    pub fn each_with_row(&mut self, kernel: &Kernel, items: usize, row: usize) {
        self.groups_with_row(kernel, items.div_ceil(GROUP_SIZE), row);
    }

    /// Runs `groups` workgroups of `kernel`.
    pub fn groups(&mut self, kernel: &Kernel, groups: usize) {
        self.dispatch(kernel, groups, None);
    }

    /// Runs `groups` workgroups of `kernel`, with `row` of its table as its uniform.
    pub fn groups_with_row(&mut self, kernel: &Kernel, groups: usize, row: usize) {
        self.dispatch(kernel, groups, Some(row));
    }

    /// Records a dispatch in as many parts as its time needs. Each part after the first begins a submission.
    fn dispatch(&mut self, kernel: &Kernel, groups: usize, row: Option<usize>) {
        let time = kernel.group_time.times(groups.max(MIN_COUNTED_GROUPS) as f64);
        let mut groups_per_part = groups.div_ceil(self.budget.parts_for(time)).max(1);
        if groups_per_part > MAX_GROUPS_PER_AXIS {
            // Only the last part may overshoot.
            groups_per_part = groups_per_part.next_multiple_of(GROUPS_PER_ROW);
        }

        for first_group in (0..groups).step_by(groups_per_part) {
            let is_later_part = first_group > 0;
            if is_later_part {
                self.begin_submission();
                self.current.first_group = Some(first_group as u32);
            }
            let part_groups = groups_per_part.min(groups - first_group);
            self.reserve(time.times(part_groups as f64 / groups as f64));

            let offsets = [row.unwrap_or(0), is_later_part.into()].map(|row| (row * TABLE_ROW_BYTES) as u32);
            let [width, height] = fold(part_groups);
            let pass = self.compute_pass_for(kernel);
            pass.set_pipeline(&kernel.pipeline);
            pass.set_bind_group(0, &kernel.bind_group, if row.is_some() { &offsets } else { &offsets[1..] });
            pass.dispatch_workgroups(width, height, 1);
            traffic::record(|traffic| traffic.dispatches += 1);
        }
    }

    fn begin_submission(&mut self) {
        self.compute_pass = None;
        let next = Submission::new(&self.gpu, self.label);
        self.earlier.push(std::mem::replace(&mut self.current, next));
        self.budget.begin_submission();
    }

    /// The compute pass for the next dispatch, which is of `kernel`.
    fn compute_pass_for(&mut self, kernel: &Kernel) -> &mut wgpu::ComputePass<'static> {
        let mut start_query = self.begin_timed_pass();
        let mut end_query = END_QUERY;
        let mut timer = self.timer.as_ref();
        match &mut self.timed_shaders {
            Some(timed_shaders) if timed_shaders.len() < MAX_TIMED_DISPATCHES as usize => {
                // Timestamps are written at the ends of a pass, so this dispatch needs a new pass.
                self.compute_pass = None;
                let pair_start = 2 * timed_shaders.len() as u32;
                start_query = Some(pair_start);
                end_query = pair_start + 1;
                timed_shaders.push(kernel.path);
            }
            Some(_) => timer = None,
            None => {}
        }

        self.compute_pass.get_or_insert_with(|| {
            self.budget.count_pass();
            let timestamp_writes = timer.map(|timer| wgpu::ComputePassTimestampWrites {
                query_set: &timer.queries,
                beginning_of_pass_write_index: start_query,
                end_of_pass_write_index: Some(end_query),
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            self.current.encoder.begin_compute_pass(&descriptor).forget_lifetime()
        })
    }

    /// The number of equal parts that a draw of this `time` must be cut into.
    pub fn parts_for(&self, time: ReferenceTime) -> usize {
        self.budget.parts_for(time)
    }

    /// Whether [`Self::reserve`] would keep to the present submission.
    pub fn has_room_for(&self, time: ReferenceTime) -> bool {
        self.budget.has_room_for(time)
    }

    /// Accounts for a command that is about to be recorded, and begins the next submission if this one has no room for
    /// it. A render pass must have ended before that.
    pub fn reserve(&mut self, time: ReferenceTime) {
        if !self.has_room_for(time) {
            self.begin_submission();
        }
        self.budget.spend(time);
        traffic::record(|traffic| traffic.reference_nanos += time.typical_nanos.ceil() as u64);
    }

    /// Begins a render pass that counts towards this work's time.
    pub fn render(&mut self, descriptor: wgpu::RenderPassDescriptor) -> wgpu::RenderPass<'static> {
        self.compute_pass = None;
        self.budget.count_pass();
        let start_query = self.begin_timed_pass();
        let timestamp_writes = self.timer.as_ref().map(|timer| wgpu::RenderPassTimestampWrites {
            query_set: &timer.queries,
            beginning_of_pass_write_index: start_query,
            end_of_pass_write_index: Some(END_QUERY),
        });
        let descriptor = wgpu::RenderPassDescriptor { timestamp_writes, ..descriptor };
        self.current.encoder.begin_render_pass(&descriptor).forget_lifetime()
    }

    /// The encoder, for copies and clears between passes.
    pub fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.compute_pass = None;
        &mut self.current.encoder
    }

    /// Notes that the work has a pass, and returns the query that the pass's start must write. Only the first pass
    /// writes the start time, whereas every pass overwrites the end time.
    fn begin_timed_pass(&mut self) -> Option<u32> {
        let is_first = !self.has_passes;
        self.has_passes = true;
        is_first.then_some(START_QUERY)
    }

    /// Submits the work, with no way to wait for it.
    pub fn submit(self) {
        self.submit_all();
    }

    /// Submits the work, and returns the index of its last submission.
    fn submit_all(mut self) -> wgpu::SubmissionIndex {
        self.compute_pass = None;
        self.gpu.with_queue_to_itself(|| {
            for submission in self.earlier {
                submission.submit(&self.gpu);
            }
            self.current.submit(&self.gpu)
        })
    }

    /// Submits the work. The pending value is what `decode` makes of the words of `reads`, once the work has finished.
    pub fn submit_and_read<T, const N: usize>(
        mut self,
        reads: [Read; N],
        decode: impl FnOnce([Vec<u32>; N]) -> T + Send + 'static,
    ) -> Pending<T> {
        let gpu = self.gpu.clone();
        let timestamps = self.read_timestamps();
        let readbacks = reads.map(|read| {
            traffic::record(|traffic| traffic.bytes_fetched += read.bytes);
            self.reserve(READ_TIME_PER_BYTE.times(read.bytes as f64));
            Readback::encode(&gpu, self.encoder(), read)
        });
        Pending::of_submission(gpu, self.submit_all(), readbacks, timestamps, decode)
    }

    /// Records the copy of the timestamps to the host, if any have been written.
    fn read_timestamps(&mut self) -> Option<Timestamps> {
        let timer = self.timer.take().filter(|_| self.has_passes)?;
        let shader_paths = self.timed_shaders.take().unwrap_or_default();
        let pair_count = shader_paths.len().max(1);
        let gpu = self.gpu.clone();
        self.encoder().resolve_query_set(&timer.queries, 0..2 * pair_count as u32, &timer.resolved, 0);
        let pairs = Readback::encode(&gpu, self.encoder(), Read::of::<TimestampPair>(&timer.resolved, pair_count));
        Some(Timestamps { pairs, shader_paths, submitted_at: Instant::now(), latest_tick: gpu.latest_tick() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{constant, gpus};
    use crate::gpu::{Bind, count_traffic, with_slowdown};

    #[test]
    fn the_shaders_use_the_same_group_size() {
        assert_eq!(constant("common/dispatch.wgsl", "GROUP_SIZE"), GROUP_SIZE as f64);
        assert_eq!(constant("common/dispatch.wgsl", "GROUPS_PER_ROW"), GROUPS_PER_ROW as f64);
    }

    /// Takes steps of the logistic equation from u = 1/4 at a rate of 2, each a dispatch of 1 µs for each workgroup.
    /// Returns the values, and the number of submissions.
    fn grow(gpu: &Gpu, count: usize, steps: usize, times_each_dispatch: bool) -> (Vec<f32>, u64) {
        let constants = gpu.upload("constants", &[0f32, 0.0]).unwrap();
        let colonies = gpu.upload("colonies", &[count as u32]).unwrap();
        let u = gpu.upload("u", &vec![0.25f32; count]).unwrap();
        let binds = [Bind::Uniform(&constants), Bind::Uniform(&colonies), Bind::Output(&u)];
        let kernel = gpu.kernel("growth/step.wgsl", &binds).unwrap().with_group_nanos(1e3);

        let (values, traffic) = count_traffic(times_each_dispatch, || {
            let mut work = gpu.work("growth");
            for _ in 0..steps {
                work.each(&kernel, count);
            }
            gpu.write(&constants, &[2f32, 1.0]);
            work.submit_and_read([Read::of::<f32>(&u, count)], |[words]| bytemuck::cast_vec(words))
        });
        (values.wait().unwrap(), traffic.submits)
    }

    #[test]
    fn a_long_dispatch_is_cut_into_submissions_that_do_each_item_once_after_the_last_write() {
        for gpu in gpus() {
            // 101 workgroups of 10 ms need six submissions of at most 0.2 s.
            let (values, submits) = with_slowdown(Some(1e4), || grow(gpu, 100 * GROUP_SIZE + 1, 1, false));
            assert!(values.iter().all(|&value| value == 0.625));
            assert_eq!(submits, 6);
        }
    }

    #[test]
    fn more_workgroups_than_an_axis_holds_do_each_item_once_whole_or_in_two_parts() {
        let Some(gpu) = gpus().last() else { return };
        for (slowdown, expected_submits) in [(0.0, 1), (2.0, 2)] {
            let (values, submits) = with_slowdown(Some(slowdown), || grow(gpu, 140_001 * GROUP_SIZE, 1, false));
            assert!(values.iter().all(|&value| value == 0.625));
            assert_eq!(submits, expected_submits);
        }
    }

    #[test]
    fn no_submission_has_so_many_passes_that_metal_would_run_out_of_command_buffers() {
        for gpu in gpus().iter().filter(|gpu| gpu.trusted_timer().is_some()) {
            let (values, submits) = with_slowdown(Some(0.0), || grow(gpu, 1, MAX_TIMED_DISPATCHES as usize, true));
            assert!(values[0] > 0.9);
            assert!(u64::from(3 * MAX_TIMED_DISPATCHES) / submits < 1024, "{submits}");
        }
    }
}
