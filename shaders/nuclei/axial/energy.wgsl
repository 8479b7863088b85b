// A workgroup for each slot finds the energy and the shape of its new densities, and decides whether it has converged.

#include "nuclei/axial/local.wgsl"
#include "nuclei/outcome.wgsl"

// The densities that the iteration started from.
@group(0) @binding(9) var<storage, read> given: array<vec4<real>>;

@compute @workgroup_size(SUM_THREADS)
fn main(thread: Thread) {
    let lane = thread.lane;
    let slot = range.first + group_index(thread);
    // The barrier within `workgroup_uniform` orders this before the other threads' maxima.
    if lane == 0u {
        atomicStore(&change_bits, 0u);
    }
    if !workgroup_uniform(lane, is_active(slot)) {
        return;
    }
    let solve = solve_in(slot);
    let problem = problems[solve];
    let lengths = lengths_in(slot);
    let squares = lengths * lengths;
    let species_moments = second_moments(lane, slot) * vec4(squares, squares) * unit_volume(lengths);
    let moments = species_moments.xy + species_moments.zw;
    if lane == 0u {
        let miss = constraint_miss(problem, moments);
        densities[multiplier_index(slot)] = vec4(given[multiplier_index(slot)].x + miss, vec3<real>());
        atomicMax(&change_bits, magnitude_bits(miss));
    }
    for (var site = slot * site_count() + lane; site < multiplier_index(slot); site += SUM_THREADS) {
        atomicMax(&change_bits, magnitude_bits(densities[site].x - given[site].x));
    }

    transform_protons(lane, slot, lengths);
    var own_first = vec4<real>();
    var own_last = vec4<real>();
    for (var ring = lane; ring < ring_count(); ring += SUM_THREADS) {
        let here = point_values_at(slot, ring);
        own_first += tables[ring].z * volume_terms(here, problem.kinetic_coefficient);
        own_last += tables[ring].z * other_terms(here);
    }
    let first_terms = unit_volume(lengths) * sum_over_group(lane, own_first);
    let last_terms = unit_volume(lengths) * sum_over_group(lane, own_last);
    if lane != 0u || !is_running(solve) {
        return;
    }

    let counts = vec2(problem.counts[NEUTRONS], problem.counts[PROTONS]);
    let squared_radii = (species_moments.xz + species_moments.yw) / counts;
    outcomes[solve].base = next_outcome(outcomes[solve].base, first_terms, last_terms, squared_radii);
    outcomes[solve].deformation = deformation_of(moments);
    outcomes[solve].quadrupole_moment = 2.0 * moments.x - moments.y;
}
