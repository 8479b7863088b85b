// The grid of a volume's voxels, and of the blocks that they are grouped in. `view/volume.rs` says what it is for.

#include "view/object.wgsl"

const BLOCK_SIDE = 4u;
// How full space is at the surface of a liquid or a body. It is 1 well inside.
const SURFACE_LEVEL = 0.4;

struct VolumeGrid {
    // The grid's lowest corner, in the object's coordinates.
    origin: vec3<f32>,
    voxel_count: u32,
    // The sides of a voxel.
    voxel: vec3<f32>,
    block_count: u32,
    // The number of voxels along each axis.
    size: vec3<u32>,
    longest_voxel_side: f32,
    // The number of blocks along each axis.
    blocks: vec3<u32>,
    // The voxels from one row to the next in the buffer of sums, whose rows are padded so that it can be copied.
    row_stride: u32,
}

@group(0) @binding(3) var<uniform> grid: VolumeGrid;

fn grid_extent() -> vec3<f32> {
    return grid.voxel * vec3<f32>(grid.size);
}

// The index of the item at `place` in a grid with `size` items along each axis.
fn flat_index(place: vec3<u32>, size: vec3<u32>) -> u32 {
    return place.x + size.x * (place.y + size.y * place.z);
}

// The index of the voxel at `place` in the buffer of sums.
fn voxel_index(place: vec3<u32>) -> u32 {
    return flat_index(place, vec3(grid.row_stride, grid.size.yz));
}

// The inverse of `flat_index`.
fn place_of(index: u32, size: vec3<u32>) -> vec3<u32> {
    let row = index / size.x;
    return vec3(index % size.x, row % size.y, row / size.y);
}
