// A workgroup for each nucleus finds the energy of its new densities, and decides whether it has converged.

#include "nuclei/local.wgsl"
#include "nuclei/sum.wgsl"

const MOST_ITERATIONS = 200u;
const LARGEST_CHANGE: real = 1.0;
const INFINITY_BITS = 0x7f800000u;

// The densities that the iteration started from.
@group(0) @binding(5) var<storage, read> given: array<vec4<real>>;
@group(0) @binding(6) var<storage, read_write> energies: array<real>;

// Of an f32. Those of a NaN are the highest.
var<workgroup> change_bits: atomic<u32>;

fn magnitude_bits(value: real) -> u32 {
    return bitcast<u32>(f32(value)) & 0x7fffffffu;
}

// Kinetic, t0, t3 and effective mass.
fn volume_terms(here: Local, kinetic: real) -> vec4<real> {
    let total = here.total;
    let own_kinetic = here.neutrons.x * here.neutrons.z + here.protons.x * here.protons.z;
    return vec4(
        kinetic * total.z,
        (model.whole.x * total.x * total.x - model.own.x * here.squares) / 2.0,
        here.power * (model.whole.w * total.x * total.x - model.own.w * here.squares) / 3.0,
        model.whole.y * total.x * total.z - model.own.y * own_kinetic,
    );
}

// Surface, spin-orbit, direct Coulomb and Coulomb exchange.
fn other_terms(here: Local) -> vec4<real> {
    let total = here.total;
    let slopes = vec2(here.neutrons.y, here.protons.y);
    return vec4(
        (model.whole.z * total.y * total.y - model.own.z * dot(slopes, slopes)) / 2.0,
        model.half_w0 * (total.w * total.y + dot(vec2(here.neutrons.w, here.protons.w), slopes)),
        here.direct * here.protons.x / 2.0,
        0.75 * here.exchange * here.protons.x,
    );
}

fn status_after(iterations: u32, energy: real, change: u32) -> real {
    if change > magnitude_bits(LARGEST_CHANGE) || magnitude_bits(energy) >= INFINITY_BITS {
        return DIVERGED;
    }
    if change < magnitude_bits(model.tolerance) {
        return CONVERGED;
    }
    return select(RUNNING, STALLED, iterations == MOST_ITERATIONS);
}

@compute @workgroup_size(POINTS)
fn main(thread: Thread) {
    let nucleus = share.first + group_index(thread);
    let point = thread.lane;
    if !for_whole_group(point, takes_part(nucleus)) {
        return;
    }
    for (var site = nucleus * SITES + point; site < (nucleus + 1u) * SITES; site += POINTS) {
        atomicMax(&change_bits, magnitude_bits(densities[site].x - given[site].x));
    }
    let here = local_at(nucleus, point);
    let squared_radius = radius_of(point) * radius_of(point);
    let volume = 4.0 * PI * squared_radius * SPACING;
    let first_terms = sum_over_group(point, volume * volume_terms(here, nuclei[nucleus].kinetic));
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
    for (var species = 0u; species < SPECIES; species++) {
        outcome.radii[species] = sqrt(moments[species] / nuclei[nucleus].counts[species]);
    }
    energies[nucleus * MOST_ITERATIONS + u32(outcome.iterations)] = outcome.energy;
    outcome.iterations += 1.0;
    outcome.change = real(bitcast<f32>(atomicLoad(&change_bits)));
    outcome.status = status_after(u32(outcome.iterations), outcome.energy, atomicLoad(&change_bits));
    outcomes[nucleus] = outcome;
}
