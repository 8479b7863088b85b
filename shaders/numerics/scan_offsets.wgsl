// Prefix sum, second pass. Each block adds up the totals before it for itself, which is cheaper than a third pass.

#include "numerics/scan.wgsl"

@group(0) @binding(0) var<storage, read> counts: array<vec4<u32>>;
@group(0) @binding(1) var<storage, read> block_totals: array<u32>;
@group(0) @binding(2) var<storage, read_write> starts: array<vec4<u32>>;

var<workgroup> before_block: atomic<u32>;
var<workgroup> running: array<u32, SCAN_THREADS>;

fn exclusive(counts: vec4<u32>) -> vec4<u32> {
    return vec4(0u, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
}

@compute @workgroup_size(SCAN_THREADS)
fn main(thread: Thread) {
    let first = first_vector(thread);
    let in_range = first < arrayLength(&counts);
    var low = vec4(0u);
    var high = vec4(0u);
    if in_range {
        low = counts[first];
        high = counts[first + 1u];
        var earlier = 0u;
        for (var block = thread.lane; block < group_index(thread); block += SCAN_THREADS) {
            earlier += block_totals[block];
        }
        atomicAdd(&before_block, earlier);
    }

    let own = total(low + high);
    var inclusive = own;
    for (var reach = 1u; reach < SCAN_THREADS; reach *= 2u) {
        running[thread.lane] = inclusive;
        workgroupBarrier();
        if thread.lane >= reach {
            inclusive += running[thread.lane - reach];
        }
        workgroupBarrier();
    }

    if in_range {
        let start = atomicLoad(&before_block) + inclusive - own;
        starts[first] = start + exclusive(low);
        starts[first + 1u] = start + total(low) + exclusive(high);
    }
}
