// Counting sort, last pass: anchors the water where it is, and moves it into order. Boundary particles keep
// their places, and the sort only notes their order. Each cell is put in order of id, so that a run repeats exactly.

#include "water/sorting.wgsl"

// A cell holds about five particles. One that has collapsed to more than this keeps the order that it has.
const MAX_RANKED = 64u;

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> velocities: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read> order: array<vec2<u32>>;
@group(0) @binding(6) var<storage, read_write> cell_starts: array<u32>;
@group(0) @binding(7) var<storage, read_write> sorted_positions: array<vec4<f32>>;
@group(0) @binding(8) var<storage, read_write> sorted_velocities: array<vec4<u32>>;
@group(0) @binding(9) var<storage, read_write> anchors: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let slot = item_index(thread);
    let water_count = cell_starts[constants.grid.cell_count];
    let last_cell = arrays.first_boundary_member - arrays.first_boundary_cell + constants.grid.cell_count;
    if clock.is_anchoring == 0u || slot >= cell_starts[last_cell] {
        return;
    }
    let entry = order[slot];
    let particle = entry.x;
    let packed_position = positions[particle];
    let cell = cell_of_particle(particle, packed_position.xyz);
    let first = cell_starts[cell];
    let end = cell_starts[cell + 1u];

    var destination = slot;
    if end - first <= MAX_RANKED {
        destination = first;
        for (var other = first; other < end; other++) {
            // Ids repeat only once they have wrapped.
            let rival = order[other];
            destination += u32(rival.y < entry.y || (rival.y == entry.y && rival.x < entry.x));
        }
    }

    if is_boundary_particle(particle) {
        cell_starts[arrays.first_boundary_member + destination - water_count] = particle;
    } else {
        anchors[destination] = packed_position;
        sorted_positions[destination] = packed_position;
        sorted_velocities[destination] = velocities[particle];
    }
}
