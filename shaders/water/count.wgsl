// Counting sort, first pass: how many particles each cell holds. It also anchors the boundary particles.

#include "water/sorting.wgsl"

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> cell_counts: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> anchors: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if is_idle_in_sort(item_index(thread)) {
        return;
    }
    let particle = particle_of_item(item_index(thread));
    let packed_position = positions[particle];
    if is_boundary_particle(particle) {
        anchors[particle] = packed_position;
    }
    if is_sorted(packed_position.xyz) {
        atomicAdd(&cell_counts[cell_of_particle(particle, packed_position.xyz)], 1u);
    }
}
