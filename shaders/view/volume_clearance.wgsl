// One axis of a distance transform. After all three, a block's clearance is how many blocks away the nearest of another
// kind is, along the axis on which it is furthest. It is negative for an empty block.

#include "common/dispatch.wgsl"
#include "view/volume_grid.wgsl"

@group(0) @binding(4) var<uniform> axis: vec3<i32>;
@group(0) @binding(5) var<storage, read> before: array<i32>;
@group(0) @binding(6) var<storage, read_write> after: array<i32>;

// The clearance so far at `place`, or 0 if the block there is not of this `kind`. The grid's edge is no surface.
fn clearance_at(place: vec3<i32>, kind: i32) -> i32 {
    let inside = vec3<u32>(clamp(place, vec3(0), vec3<i32>(grid.blocks) - 1));
    return max(kind * before[flat_index(inside, grid.blocks)], 0);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let block = item_index(thread);
    if block >= grid.block_count {
        return;
    }

    let place = vec3<i32>(place_of(block, grid.blocks));
    let kind = sign(before[block]);
    var clearance = abs(before[block]);
    for (var step = 1; step < clearance; step++) {
        let nearest = min(clearance_at(place - step * axis, kind), clearance_at(place + step * axis, kind));
        clearance = min(clearance, max(step, nearest));
    }
    after[block] = kind * clearance;
}
