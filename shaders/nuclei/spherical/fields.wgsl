// The mean fields, with a thread for each grid point.

#include "nuclei/spherical/local.wgsl"

// At each site, the `MeanField` of `sims/nuclei/functional.rs`: inertia, central, gradient and spin-orbit.
@group(0) @binding(5) var<storage, read_write> fields: array<vec4<real>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let nucleus = range.first + item_index(thread) / GRID_POINTS;
    let point = item_index(thread) % GRID_POINTS;
    if !is_active(nucleus) {
        return;
    }
    let here = point_values_at(nucleus, point);
    for (var species = 0u; species < SPECIES_COUNT; species++) {
        let site = nucleus * SITES + species * GRID_POINTS + point;
        fields[site] = mean_field(here, species, nuclei[nucleus].kinetic_coefficient);
    }
}
