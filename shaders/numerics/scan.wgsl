// Shared by both passes of the prefix sum. Each thread takes two vectors of four counts.

#include "common/dispatch.wgsl"

const SCAN_THREADS = 256u;
const BLOCK_SIZE = 8u * SCAN_THREADS;

fn first_vector(thread: Thread) -> u32 {
    return group_index(thread) * (BLOCK_SIZE / 4u) + 2u * thread.lane;
}

fn total(counts: vec4<u32>) -> u32 {
    return counts.x + counts.y + counts.z + counts.w;
}
