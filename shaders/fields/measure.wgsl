// Leaves each workgroup's (share of the mean, 0, highest, -lowest) of the first species, less a reference.
#include "common/reduce.wgsl"

const BELOW_ALL = -3e38;

struct Sampled {
    vertices: u32,
    // Where the values' remainders start, or 0 if there are none.
    first_remainder: u32,
    reference: f32,
}

@group(0) @binding(0) var<uniform> sampled: Sampled;
// The sample's place in its batch.
@group(0) @binding(1) var<uniform> slot: u32;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read> shares: array<f32>;
@group(0) @binding(4) var<storage, read_write> partials: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    var own = vec4(0.0, 0.0, BELOW_ALL, BELOW_ALL);
    for (var row = item_index(thread); row < sampled.vertices; row += thread.groups.x * GROUP_SIZE) {
        var value = values[row] - sampled.reference;
        if sampled.first_remainder != 0u {
            value += values[sampled.first_remainder + row];
        }
        own = combine(own, vec4(value * shares[row], 0.0, value, -value));
    }
    let all_threads = combine_group(thread.lane, own);
    if thread.lane == 0u {
        partials[slot * thread.groups.x + thread.group.x] = all_threads;
    }
}
