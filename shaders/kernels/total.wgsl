// The sum of a vector, second pass: one workgroup adds up the sum of each block, and stores the total after those.

#include "common/reduce.wgsl"

@group(0) @binding(0) var<uniform> block_count: u32;
@group(0) @binding(1) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    var sum = 0.0;
    for (var block = thread.lane; block < block_count; block += GROUP_SIZE) {
        sum += result[block];
    }
    let total = reduce_workgroup(thread.lane, vec4(sum, 0.0, 0.0, 0.0)).x;
    if thread.lane == 0u {
        result[block_count] = total;
    }
}
