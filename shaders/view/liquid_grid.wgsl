// A coarse grid that counts a liquid's particles. The count round a particle tells spray from the body of the liquid.

#include "common/dispatch.wgsl"

struct CountGrid {
    // The number of cells along each axis.
    cells: vec3<u32>,
    particle_count: u32,
    origin: vec3<f32>,
    cell_size: f32,
}

@group(0) @binding(0) var<uniform> grid: CountGrid;
@group(0) @binding(1) var<storage, read> positions: array<vec4<f32>>;

// A particle's position in cells, from the grid's origin.
fn grid_position(particle: u32) -> vec3<f32> {
    return (positions[particle].xyz - grid.origin) / grid.cell_size;
}

// The index of the cell at a position in cells. A position beyond a wall is given the cell next to that wall, so that
// liquid at a wall does not count as sparse.
fn cell_index(position: vec3<f32>) -> u32 {
    let cell = min(vec3<u32>(max(position, vec3(0.0))), grid.cells - 1u);
    return (cell.y * grid.cells.z + cell.z) * grid.cells.x + cell.x;
}
