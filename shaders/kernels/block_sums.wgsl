// A workgroup sums each block of a vector. The last word of the result is left for the total.
#include "common/reduce.wgsl"

const BLOCK = 1024u;

@group(0) @binding(0) var<uniform> blocks: u32;
@group(0) @binding(1) var<storage, read> values: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let block = group_index(thread);
    var sums = vec4(0.0);
    for (var four = thread.lane; four < BLOCK / 4u; four += GROUP_SIZE) {
        if block * (BLOCK / 4u) + four < arrayLength(&values) {
            sums += values[block * (BLOCK / 4u) + four];
        }
    }
    let sum = combine_group(thread.lane, vec4(dot(sums, vec4(1.0)), 0.0, 0.0, 0.0)).x;
    if thread.lane == 0u && block < blocks {
        result[block] = sum;
    }
}
