// A dot product, as one partial sum from each of `GROUP_SIZE` workgroups.

#include "common/reduce.wgsl"

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage, read> a: array<f32>;
@group(0) @binding(2) var<storage, read> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> partials: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    var sum = 0.0;
    for (var row = item_index(thread); row < rows; row += GROUP_SIZE * GROUP_SIZE) {
        sum += a[row] * b[row];
    }
    let total = reduce_workgroup(thread.lane, vec4(sum)).x;
    if thread.lane == 0u {
        partials[group_index(thread)] = total;
    }
}
