// The sum of a vector, first pass: a workgroup sums each block. The last entry of the result is left for the total.

#include "common/reduce.wgsl"

const BLOCK_SIZE = 1024u;

@group(0) @binding(0) var<uniform> block_count: u32;
// The length of `values`.
@group(0) @binding(1) var<uniform> vector_count: u32;
@group(0) @binding(2) var<storage, read> values: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let block = group_index(thread);
    var sums = vec4(0.0);
    for (var index = thread.lane; index < BLOCK_SIZE / 4u; index += GROUP_SIZE) {
        if block * (BLOCK_SIZE / 4u) + index < vector_count {
            sums += values[block * (BLOCK_SIZE / 4u) + index];
        }
    }
    let sum = reduce_workgroup(thread.lane, vec4(dot(sums, vec4(1.0)), 0.0, 0.0, 0.0)).x;
    if thread.lane == 0u && block < block_count {
        result[block] = sum;
    }
}
