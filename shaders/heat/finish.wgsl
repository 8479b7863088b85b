// Ends a step: adds the increment, and leaves each workgroup's (share of the mean, 0, highest, -lowest).

#include "common/reduce.wgsl"
#include "heat/flush.wgsl"

const BELOW_ALL = -3e38;

@group(0) @binding(0) var<uniform> rows: u32;
// The step's place in its batch.
@group(0) @binding(1) var<uniform> slot: u32;
@group(0) @binding(2) var<storage, read> increment: array<f32>;
@group(0) @binding(3) var<storage, read> area_shares: array<f32>;
@group(0) @binding(4) var<storage, read_write> u: array<f32>;
@group(0) @binding(5) var<storage, read_write> partials: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    var own = vec4(0.0, 0.0, BELOW_ALL, BELOW_ALL);
    for (var row = item_index(thread); row < rows; row += thread.groups.x * GROUP_SIZE) {
        let next = flushed(u[row] + increment[row]);
        u[row] = next;
        own = combine(own, vec4(next * area_shares[row], 0.0, next, -next));
    }
    let all_threads = combine_group(thread.lane, own);
    if thread.lane == 0u {
        partials[slot * thread.groups.x + thread.group.x] = all_threads;
    }
}
