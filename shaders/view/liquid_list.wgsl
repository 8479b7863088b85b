// Lists each particle in its cell.

#include "common/dispatch.wgsl"
#include "view/liquid_cells.wgsl"

@group(0) @binding(5) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> cell_counts: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> cell_lists: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= liquid.count || !is_in_use(positions[particle].xyz) {
        return;
    }

    let position = in_cells(positions[particle].xyz);
    let cell = flat_index(vec3<u32>(position), liquid.cells);
    let rank = atomicAdd(&cell_counts[cell], 1u);
    if rank < CELL_CAPACITY {
        cell_lists[CELL_CAPACITY * cell + rank] = packed_position(fract(position));
    }
}
