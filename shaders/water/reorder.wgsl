// Counting sort, last pass: moves the particles. Each cell is put in order of id, so that a run repeats exactly.

#include "water/pass.wgsl"

// A cell holds about five particles. One that has collapsed to more than this keeps the order that it has.
const MOST_RANKED = 64u;

@group(0) @binding(2) var<storage, read> places: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> motions: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read> starts: array<u32>;
@group(0) @binding(5) var<storage, read> order: array<vec2<u32>>;
@group(0) @binding(6) var<storage, read_write> sorted_places: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read_write> sorted_motions: array<vec4<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let slot = item_index(thread);
    if is_idle(slot) {
        return;
    }
    let entry = order[slot];
    let place = places[entry.x];
    let cell = cell_of(constants.grid, place.xyz);
    let first = starts[cell];
    let end = starts[cell + 1u];

    var destination = slot;
    if end - first <= MOST_RANKED {
        destination = first;
        for (var other = first; other < end; other++) {
            destination += u32(order[other].y < entry.y);
        }
    }
    sorted_places[destination] = place;
    sorted_motions[destination] = motions[entry.x];
}
