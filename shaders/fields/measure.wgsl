// Leaves each workgroup's (share of the mean, 0, highest, -lowest) of the first species.
#include "common/reduce.wgsl"

const BELOW_ALL = -3e38;

@group(0) @binding(0) var<uniform> vertices: u32;
// The sample's place in its batch.
@group(0) @binding(1) var<uniform> slot: u32;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read> shares: array<f32>;
@group(0) @binding(4) var<storage, read_write> partials: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    var own = vec4(0.0, 0.0, BELOW_ALL, BELOW_ALL);
    for (var row = item_index(thread); row < vertices; row += thread.groups.x * GROUP_SIZE) {
        own = combine(own, vec4(values[row] * shares[row], 0.0, values[row], -values[row]));
    }
    let all_threads = combine_group(thread.lane, own);
    if thread.lane == 0u {
        partials[slot * thread.groups.x + thread.group.x] = all_threads;
    }
}
