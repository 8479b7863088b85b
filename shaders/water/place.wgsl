// Counting sort, after the scan: each particle takes any slot of its cell.
// Taking a slot counts the cell down, which leaves the counts at zero for the next sort.

#include "water/sorting.wgsl"

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> velocities: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read> cell_starts: array<u32>;
@group(0) @binding(6) var<storage, read_write> cell_counts: array<atomic<u32>>;
// The index and the id of the particle in each slot.
@group(0) @binding(7) var<storage, read_write> order: array<vec2<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if is_idle_in_sort(item_index(thread)) {
        return;
    }
    let particle = particle_of_item(item_index(thread));
    if !is_sorted(positions[particle].xyz) {
        return;
    }
    let cell = cell_of_particle(particle, positions[particle].xyz);
    let slot = cell_starts[cell] + atomicSub(&cell_counts[cell], 1u) - 1u;
    order[slot] = vec2(particle, select(velocities[particle].w, particle, is_boundary_particle(particle)));
}
