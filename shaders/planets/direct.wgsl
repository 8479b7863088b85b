// Gravity from one slice of the particles on all of them, through tiles in workgroup memory.
// A thread works for two particles, which share each load of a source. More leave a large GPU short of threads.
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

fn place_of(index: u32) -> vec3<f32> {
    return places[min(index, constants.count - 1u)].xyz;
}

fn attractions(source: vec3<f32>, targets: mat2x3<f32>) -> mat2x4<f32> {
    return mat2x4(attraction(source - targets[0]), attraction(source - targets[1]));
}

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
    let index = TARGETS_PER_THREAD * item_index(thread);
    let targets = mat2x3(place_of(index), place_of(index + 1u));
    var sums = mat2x4<f32>();
    for (var start = slice.x; start < min(slice.y, constants.count); start += GROUP_SIZE) {
        let loaded = start + thread.lane;
        tile[thread.lane] = select(NOWHERE, vec4(place_of(loaded), 0.0), loaded < constants.count);
        workgroupBarrier();
        for (var source = 0u; source < GROUP_SIZE; source += 4u) {
            sums += attractions(tile[source].xyz, targets);
            sums += attractions(tile[source + 1u].xyz, targets);
            sums += attractions(tile[source + 2u].xyz, targets);
            sums += attractions(tile[source + 3u].xyz, targets);
        }
        workgroupBarrier();
    }
    store(index, sums[0]);
    store(index + 1u, sums[1]);
}
