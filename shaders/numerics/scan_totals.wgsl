// Prefix sum, first pass: the total of each block.

#include "numerics/scan.wgsl"

@group(0) @binding(1) var<storage, read> counts: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> block_totals: array<u32>;

var<workgroup> block_total: atomic<u32>;

@compute @workgroup_size(SCAN_THREADS)
fn main(thread: Thread) {
    if thread.lane == 0u {
        atomicStore(&block_total, 0u);
    }
    workgroupBarrier();

    let first = first_vector(thread);
    let in_range = group_index(thread) < block_count;
    if in_range {
        let thread_total = component_sum(counts[first] + counts[first + 1u]);
        if thread_total > 0u {
            atomicAdd(&block_total, thread_total);
        }
    }
    workgroupBarrier();
    if in_range && thread.lane == 0u {
        block_totals[group_index(thread)] = atomicLoad(&block_total);
    }
}
