// A workgroup for each nucleus finds the energy of its new densities, and decides whether it has converged.

#include "nuclei/spherical/local.wgsl"
#include "nuclei/outcome.wgsl"
#include "nuclei/sum.wgsl"

const SUM_THREADS = GRID_POINTS;

// The densities that the iteration started from.
@group(0) @binding(5) var<storage, read> given: array<vec4<real>>;
@group(0) @binding(6) var<storage, read_write> energies: array<real>;

@compute @workgroup_size(GRID_POINTS)
fn main(thread: Thread) {
    let nucleus = range.first + group_index(thread);
    let point = thread.lane;
    // The barrier within `workgroup_uniform` orders this before the other threads' maxima.
    if point == 0u {
        atomicStore(&change_bits, 0u);
    }
    if !workgroup_uniform(point, is_active(nucleus)) {
        return;
    }
    for (var site = nucleus * SITES + point; site < (nucleus + 1u) * SITES; site += GRID_POINTS) {
        atomicMax(&change_bits, magnitude_bits(densities[site].x - given[site].x));
    }
    let here = point_values_at(nucleus, point);
    let squared_radius = radius_of(point) * radius_of(point);
    let volume = 4.0 * PI * squared_radius * GRID_SPACING;
    let first_terms = sum_over_group(point, volume * volume_terms(here, nuclei[nucleus].kinetic_coefficient));
    let last_terms = sum_over_group(point, volume * other_terms(here));
    let moments = sum_over_group(point, volume * squared_radius * vec4(here.neutrons.x, here.protons.x, vec2<real>()));
    if point != 0u || !is_running(nucleus) {
        return;
    }

    let counts = vec2(nuclei[nucleus].counts[NEUTRONS], nuclei[nucleus].counts[PROTONS]);
    let outcome = next_outcome(outcomes[nucleus], first_terms, last_terms, moments.xy / counts);
    energies[nucleus * MAX_ITERATIONS + u32(outcome.iterations) - 1u] = outcome.energy;
    outcomes[nucleus] = outcome;
}
