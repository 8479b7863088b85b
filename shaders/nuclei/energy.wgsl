// A workgroup for each nucleus finds the energy of its new densities, and decides whether it has converged.
// `local.wgsl` says what the components of a density are.

#include "nuclei/local.wgsl"
#include "nuclei/sum.wgsl"

const MAX_ITERATIONS = 200u;
const MAX_DENSITY_CHANGE: real = 1.0;
const INFINITY_BITS = 0x7f800000u;

// The densities that the iteration started from.
@group(0) @binding(5) var<storage, read> given: array<vec4<real>>;
@group(0) @binding(6) var<storage, read_write> energies: array<real>;

// The largest change in density, as the bits of an f32. Those order as the magnitudes do, with a NaN above all.
var<workgroup> change_bits: atomic<u32>;

fn magnitude_bits(value: real) -> u32 {
    return bitcast<u32>(f32(value)) & 0x7fffffffu;
}

// The densities of the kinetic, t0, t3 and effective mass terms of the energy.
fn volume_terms(here: PointValues, kinetic_coefficient: real) -> vec4<real> {
    let total = here.total;
    let own_kinetic = here.neutrons.x * here.neutrons.z + here.protons.x * here.protons.z;
    return vec4(
        kinetic_coefficient * total.z,
        (model.b.x * total.x * total.x - model.b_prime.x * here.squares) / 2.0,
        here.density_to_alpha * (model.b.w * total.x * total.x - model.b_prime.w * here.squares) / 3.0,
        model.b.y * total.x * total.z - model.b_prime.y * own_kinetic,
    );
}

// The densities of the surface, spin-orbit, direct Coulomb and Coulomb exchange terms of the energy.
fn other_terms(here: PointValues) -> vec4<real> {
    let total = here.total;
    let derivatives = vec2(here.neutrons.y, here.protons.y);
    return vec4(
        (model.b.z * total.y * total.y - model.b_prime.z * dot(derivatives, derivatives)) / 2.0,
        model.half_w0 * (total.w * total.y + dot(vec2(here.neutrons.w, here.protons.w), derivatives)),
        here.coulomb_direct * here.protons.x / 2.0,
        0.75 * here.coulomb_exchange * here.protons.x,
    );
}

// `change` is the largest change in density, as `magnitude_bits` gives it.
fn status_after(iterations: u32, energy: real, change: u32) -> real {
    if change > magnitude_bits(MAX_DENSITY_CHANGE) || magnitude_bits(energy) >= INFINITY_BITS {
        return DIVERGED;
    }
    if change < magnitude_bits(model.tolerance) {
        return CONVERGED;
    }
    return select(RUNNING, STALLED, iterations == MAX_ITERATIONS);
}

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

    var outcome = outcomes[nucleus];
    outcome.energy = outcome.pairing[NEUTRONS] + outcome.pairing[PROTONS];
    for (var term = 0u; term < 4u; term++) {
        outcome.terms[term] = first_terms[term];
        outcome.terms[4u + term] = last_terms[term];
        outcome.energy += first_terms[term] + last_terms[term];
    }
    for (var species = 0u; species < SPECIES_COUNT; species++) {
        outcome.radii[species] = sqrt(moments[species] / nuclei[nucleus].counts[species]);
    }
    energies[nucleus * MAX_ITERATIONS + u32(outcome.iterations)] = outcome.energy;
    outcome.iterations += 1.0;
    outcome.change = real(bitcast<f32>(atomicLoad(&change_bits)));
    outcome.status = status_after(u32(outcome.iterations), outcome.energy, atomicLoad(&change_bits));
    outcomes[nucleus] = outcome;
}
