// What every shader of a liquid knows of it. The values in its volume are its velocity over `velocity_scale`.

#include "view/volume_grid.wgsl"

struct LiquidUniform {
    // The number of cells of the neighbour search along each axis. Zero where there is no search.
    cells: vec3<u32>,
    count: u32,
    // The distance between particles.
    spacing: f32,
    // The speed at which the liquid foams most.
    top_speed: f32,
    gravity: f32,
    // 1 if it looks like honey, and 0 for water.
    honey: f32,
    // The time in which the liquid falls to its top speed.
    time_scale: f32,
    time: f32,
    // The simulated time since the last picture.
    time_step: f32,
    // 1 if this picture does not follow from the last, as after a jump in time, and otherwise 0.
    is_fresh: u32,
}

@group(0) @binding(4) var<uniform> liquid: LiquidUniform;

fn velocity_scale() -> f32 {
    return 2.0 * liquid.top_speed;
}

// The smallest length that the volume shows: the particles' spacing, or the side of a voxel if that is longer.
fn grain() -> f32 {
    return max(liquid.spacing, grid.longest_voxel_side);
}

// Whether a particle at `position` is in use. Those that are not lie far outside the tank.
fn is_in_use(position: vec3<f32>) -> bool {
    let margin = 2.0 * liquid.spacing;
    return all(position > grid.origin - margin) && all(position < grid.origin + grid_extent() + margin);
}
