// What the passes that sort and list the particles have in common. They have a thread for each boundary particle, and
// then one for each slot of the water.

#include "water/pass.wgsl"

// A particle that is more than this many spacings outside the tank is left out of the sort.
const MAX_OUTSIDE: f32 = 2.0;

fn is_idle_in_sort(item: u32) -> bool {
    return item >= constants.boundary_count + water_slots() || clock.is_anchoring == 0u;
}

fn particle_of_item(item: u32) -> u32 {
    return select(item - constants.boundary_count, constants.capacity + item, item < constants.boundary_count);
}

fn item_of_particle(particle: u32) -> u32 {
    return select(particle + constants.boundary_count, particle - constants.capacity, is_boundary_particle(particle));
}

fn is_sorted(position: vec3<f32>) -> bool {
    let margin = MAX_OUTSIDE * constants.spacing;
    return all(position >= vec3(-margin)) && all(position <= constants.tank_size + margin);
}

// The cell of a particle at `position`. The boundary particles have cells of their own, which follow the water's.
fn cell_of_particle(particle: u32, position: vec3<f32>) -> u32 {
    return cell_of(constants.grid, position) + select(0u, arrays.first_boundary_cell, is_boundary_particle(particle));
}
