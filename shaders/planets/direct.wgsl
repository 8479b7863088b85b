// Gravity from one slice of the particles on all of them, through tiles in workgroup memory.
// A thread works for two particles, so that each load of a source serves two pairs.
// Trusted: the loops are bounded by the slice, and every index is clamped to the count or checked against it.

#include "planets/attraction.wgsl"
#include "planets/pass.wgsl"

const TARGETS_PER_THREAD = 2u;
// Fills the last tile. A source this far away adds nothing that `f32` can hold.
const NOWHERE = vec4(1e18);

// Its first particle, and its end.
@group(0) @binding(2) var<uniform> slice: vec2<u32>;
@group(0) @binding(3) var<storage, read> places: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> pulls: array<vec4<f32>>;

var<workgroup> tile: array<vec4<f32>, GROUP_SIZE>;

fn store(index: u32, pull: vec4<f32>) {
    if index < constants.count {
        pulls[index] = pull + select(pulls[index], vec4(0.0), slice.x == 0u);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if clock.dt == 0.0 {
        return;
    }
    let last = constants.count - 1u;
    let index = TARGETS_PER_THREAD * item_index(thread);
    let first_position = places[min(index, last)].xyz;
    let second_position = places[min(index + 1u, last)].xyz;
    var first_pull = vec4(0.0);
    var second_pull = vec4(0.0);
    for (var start = slice.x; start < min(slice.y, constants.count); start += GROUP_SIZE) {
        let loaded = start + thread.lane;
        tile[thread.lane] = select(NOWHERE, places[min(loaded, last)], loaded <= last);
        workgroupBarrier();
        for (var source = 0u; source < GROUP_SIZE; source++) {
            let position = tile[source].xyz;
            first_pull += attraction(position - first_position);
            second_pull += attraction(position - second_position);
        }
        workgroupBarrier();
    }
    store(index, first_pull);
    store(index + 1u, second_pull);
}
