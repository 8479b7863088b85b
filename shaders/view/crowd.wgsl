// How many particles surround each one, from counts in a coarse grid. It tells spray from the body of the water.

#include "common/dispatch.wgsl"

struct Crowd {
    cells: vec3<u32>,
    count: u32,
    origin: vec3<f32>,
    cell: f32,
}

@group(0) @binding(0) var<uniform> crowd: Crowd;
@group(0) @binding(1) var<storage, read> positions: array<vec4<f32>>;

// In cells, from the grid's origin.
fn place_of(particle: u32) -> vec3<f32> {
    return (positions[particle].xyz - crowd.origin) / crowd.cell;
}

// Beyond a wall lies the cell next to it, so that water at a wall does not count as sparse.
fn cell_at(place: vec3<f32>) -> u32 {
    let cell = min(vec3<u32>(max(place, vec3(0.0))), crowd.cells - 1u);
    return (cell.y * crowd.cells.z + cell.z) * crowd.cells.x + cell.x;
}
