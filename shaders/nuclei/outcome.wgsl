// Ends an iteration's `Outcome`, as in `sims/nuclei/outcome.rs`. The file that includes this one declares `model`.

#include "nuclei/types.wgsl"

const MAX_ITERATIONS = 200u;
const MAX_DENSITY_CHANGE: real = 1.0;
const INFINITY_BITS = 0x7f800000u;

// The largest change in density, as the bits of an f32. Those order as the magnitudes do, with a NaN above all.
var<workgroup> change_bits: atomic<u32>;

fn magnitude_bits(value: real) -> u32 {
    return bitcast<u32>(f32(value)) & 0x7fffffffu;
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

// The outcome that follows `last`, which already has this iteration's pairing. It takes its change from `change_bits`.
fn next_outcome(last: Outcome, first_terms: vec4<real>, last_terms: vec4<real>, squared_radii: vec2<real>) -> Outcome {
    var outcome = last;
    outcome.energy = outcome.pairing[NEUTRONS] + outcome.pairing[PROTONS];
    for (var term = 0u; term < 4u; term++) {
        outcome.terms[term] = first_terms[term];
        outcome.terms[4u + term] = last_terms[term];
        outcome.energy += first_terms[term] + last_terms[term];
    }
    outcome.radii[NEUTRONS] = sqrt(squared_radii.x);
    outcome.radii[PROTONS] = sqrt(squared_radii.y);
    outcome.iterations += 1.0;
    outcome.change = real(bitcast<f32>(atomicLoad(&change_bits)));
    outcome.status = status_after(u32(outcome.iterations), outcome.energy, atomicLoad(&change_bits));
    return outcome;
}
