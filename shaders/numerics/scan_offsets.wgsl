// Prefix sum, second pass. Each block adds up the totals before it for itself, which is cheaper than a third pass.

#include "numerics/scan.wgsl"

@group(0) @binding(1) var<storage, read> counts: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read> block_totals: array<u32>;
@group(0) @binding(3) var<storage, read_write> starts: array<vec4<u32>>;

var<workgroup> block_start: atomic<u32>;
var<workgroup> partial_sums: array<u32, SCAN_THREADS>;

fn exclusive_scan(counts: vec4<u32>) -> vec4<u32> {
    return vec4(0u, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
}

@compute @workgroup_size(SCAN_THREADS)
fn main(thread: Thread) {
    if thread.lane == 0u {
        atomicStore(&block_start, 0u);
    }
    workgroupBarrier();

    let first = first_vector(thread);
    let in_range = group_index(thread) < block_count;
    var low = vec4(0u);
    var high = vec4(0u);
    if in_range {
        low = counts[first];
        high = counts[first + 1u];
        var earlier_total = 0u;
        for (var block = thread.lane; block < group_index(thread); block += SCAN_THREADS) {
            earlier_total += block_totals[block];
        }
        atomicAdd(&block_start, earlier_total);
    }

    // An inclusive scan of the threads' totals, which doubles its stride at each step.
    let thread_total = component_sum(low + high);
    var inclusive = thread_total;
    for (var stride = 1u; stride < SCAN_THREADS; stride *= 2u) {
        partial_sums[thread.lane] = inclusive;
        workgroupBarrier();
        if thread.lane >= stride {
            inclusive += partial_sums[thread.lane - stride];
        }
        workgroupBarrier();
    }

    if in_range {
        let start = atomicLoad(&block_start) + inclusive - thread_total;
        starts[first] = start + exclusive_scan(low);
        starts[first + 1u] = start + component_sum(low) + exclusive_scan(high);
    }
}
