// The cells in which a liquid's particles find their neighbours. A cell lists its particles' positions within it.

#include "view/liquid.wgsl"

// The side of a cell, and the distance within which particles are neighbours, in spacings.
const NEIGHBOUR_RADIUS: f32 = 2.5;
const CELL_CAPACITY = 32u;
// A listed position has ten bits for each axis.
const POSITION_STEPS = 1024.0;

// `position` in cells from the grid's origin, brought into the tank.
fn in_cells(position: vec3<f32>) -> vec3<f32> {
    return clamp(position - grid.origin, vec3(0.0), 0.9999 * grid_extent()) / (NEIGHBOUR_RADIUS * liquid.spacing);
}

fn packed_position(within_cell: vec3<f32>) -> u32 {
    let steps = vec3<u32>(POSITION_STEPS * within_cell);
    return steps.x | (steps.y << 10u) | (steps.z << 20u);
}

fn unpacked_position(word: u32) -> vec3<f32> {
    return (vec3<f32>((vec3(word) >> vec3(0u, 10u, 20u)) & vec3(1023u)) + 0.5) / POSITION_STEPS;
}
