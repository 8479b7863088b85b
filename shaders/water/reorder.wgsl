// Counting sort, last pass: moves the particles. Each cell is put in order of id, so that a run repeats exactly.

#include "water/pass.wgsl"

// A cell holds about five particles. One that has collapsed to more than this keeps the order that it has.
const MAX_RANKED = 64u;

@group(0) @binding(2) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> velocities: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read> cell_starts: array<u32>;
@group(0) @binding(5) var<storage, read> order: array<vec2<u32>>;
@group(0) @binding(6) var<storage, read_write> sorted_positions: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read_write> sorted_velocities: array<vec4<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let slot = item_index(thread);
    if is_idle(slot) {
        return;
    }
    let entry = order[slot];
    let packed_position = positions[entry.x];
    let cell = cell_of(constants.grid, packed_position.xyz);
    let first = cell_starts[cell];
    let end = cell_starts[cell + 1u];

    var destination = slot;
    if end - first <= MAX_RANKED {
        destination = first;
        for (var other = first; other < end; other++) {
            destination += u32(order[other].y < entry.y);
        }
    }
    sorted_positions[destination] = packed_position;
    sorted_velocities[destination] = velocities[entry.x];
}
