// Marks each block as empty (-1), full (1) or near a surface (0), with the largest clearance that is looked for.
// It also finds the box round those that are not empty.

#include "common/dispatch.wgsl"
#include "view/volume_grid.wgsl"
#include "view/volume_sums.wgsl"

// In blocks.
const MAX_CLEARANCE = 8;
const MAX_EMPTY_LEVEL = 0.03;
const MIN_FULL_LEVEL = 0.6;

@group(0) @binding(4) var<storage, read> sums: array<vec2<u32>>;
@group(0) @binding(5) var<storage, read_write> clearances: array<i32>;
// In blocks: how far the box's high corner is from the grid's low one, and then its low corner from the
// grid's high one.
@group(0) @binding(6) var<storage, read_write> occupied: array<atomic<u32>, 6>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let block = item_index(thread);
    if block >= grid.block_count {
        return;
    }

    let first = BLOCK_SIDE * place_of(block, grid.blocks);
    var is_empty = true;
    var is_full = true;
    for (var index = 0u; index < BLOCK_SIDE * BLOCK_SIDE * BLOCK_SIDE && (is_empty || is_full); index++) {
        let voxel = min(first + place_of(index, vec3(BLOCK_SIDE)), grid.size - 1u);
        let level = unpacked_sums(sums[voxel_index(voxel)]).x;
        is_empty = is_empty && level < MAX_EMPTY_LEVEL;
        is_full = is_full && level > MIN_FULL_LEVEL;
    }
    clearances[block] = MAX_CLEARANCE * (i32(is_full) - i32(is_empty));

    if !is_empty {
        let place = place_of(block, grid.blocks);
        for (var axis = 0; axis < 3; axis++) {
            atomicMax(&occupied[axis], place[axis] + 1u);
            atomicMax(&occupied[3 + axis], grid.blocks[axis] - place[axis]);
        }
    }
}
