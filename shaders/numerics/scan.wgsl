// Shared by both passes of the prefix sum in `gpu/scan.rs`. A workgroup takes one block of counts, and each of its
// threads takes two vectors of four.

#include "common/dispatch.wgsl"

const SCAN_THREADS = 256u;
const BLOCK_SIZE = 8u * SCAN_THREADS;

// The arrays hold this many whole blocks.
@group(0) @binding(0) var<uniform> block_count: u32;

// The index of the first of the thread's two vectors.
fn first_vector(thread: Thread) -> u32 {
    return group_index(thread) * (BLOCK_SIZE / 4u) + 2u * thread.lane;
}

fn component_sum(counts: vec4<u32>) -> u32 {
    return counts.x + counts.y + counts.z + counts.w;
}
