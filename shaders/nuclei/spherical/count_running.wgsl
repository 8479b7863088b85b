// One workgroup ends an iteration by counting the nuclei that still run. Only these counts go back to the host.

#include "nuclei/spherical/pass.wgsl"

const COUNT_SLOTS = 32u;

struct Progress {
    step: u32,
    // The count after a step is at that step's number, wrapped round.
    counts: array<u32, COUNT_SLOTS>,
}

@group(0) @binding(4) var<storage, read_write> progress: Progress;

var<workgroup> running: atomic<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if thread.lane == 0u {
        atomicStore(&running, 0u);
    }
    workgroupBarrier();

    for (var nucleus = thread.lane; nucleus < range.count; nucleus += GROUP_SIZE) {
        atomicAdd(&running, u32(is_running(nucleus)));
    }
    workgroupBarrier();
    if thread.lane == 0u && (progress.counts[progress.step % COUNT_SLOTS] > 0u || range.repeats_when_solved != 0u) {
        progress.step += 1u;
        progress.counts[progress.step % COUNT_SLOTS] = atomicLoad(&running);
    }
}
