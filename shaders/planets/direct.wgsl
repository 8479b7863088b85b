// Direct summation: the gravity of one slice of the particles on all of them, through tiles in workgroup memory.
// A thread works for two particles, which share each load of a source. More leave a large GPU short of threads.

#include "planets/point_gravity.wgsl"
#include "planets/pass.wgsl"

const TARGETS_PER_THREAD = 2u;
// Fills the last tile. A source this far away adds nothing that `f32` can hold.
const FAR_AWAY = vec4(1e18);

// The index of the slice's first particle, and one past its last.
@group(0) @binding(2) var<uniform> slice: vec2<u32>;
@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> gravity_fields: array<vec4<f32>>;

var<workgroup> tile: array<vec4<f32>, GROUP_SIZE>;

fn position_of(index: u32) -> vec3<f32> {
    return positions[min(index, constants.count - 1u)].xyz;
}

fn pair_gravity(source: vec3<f32>, targets: mat2x3<f32>) -> mat2x4<f32> {
    return mat2x4(point_gravity(source - targets[0]), point_gravity(source - targets[1]));
}

// Adds to what earlier slices gave. The first slice overwrites the last step's result.
fn accumulate(index: u32, gravity: vec4<f32>) {
    if index < constants.count {
        gravity_fields[index] = gravity + select(gravity_fields[index], vec4(0.0), slice.x == 0u);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if clock.dt == 0.0 {
        return;
    }
    let index = TARGETS_PER_THREAD * item_index(thread);
    let targets = mat2x3(position_of(index), position_of(index + 1u));
    var sums = mat2x4<f32>();
    for (var start = slice.x; start < min(slice.y, constants.count); start += GROUP_SIZE) {
        let loaded = start + thread.lane;
        tile[thread.lane] = select(FAR_AWAY, vec4(position_of(loaded), 0.0), loaded < constants.count);
        workgroupBarrier();
        for (var source = 0u; source < GROUP_SIZE; source += 4u) {
            sums += pair_gravity(tile[source].xyz, targets);
            sums += pair_gravity(tile[source + 1u].xyz, targets);
            sums += pair_gravity(tile[source + 2u].xyz, targets);
            sums += pair_gravity(tile[source + 3u].xyz, targets);
        }
        workgroupBarrier();
    }
    accumulate(index, sums[0]);
    accumulate(index + 1u, sums[1]);
}
