// A column for each nucleus, which rises as it converges.
// `sims/nuclei/columns.rs` does the same on the CPU, and documents the constants.

#include "nuclei/spherical/pass.wgsl"

const FLOOR_BINDING: f32 = 6.5;
const HEIGHT_PER_MEV: f32 = 9.0;
const MIN_HEIGHT: f32 = 0.3;
const MAX_HEIGHT: f32 = 40.0;
const RISE_START: f32 = -1.5;
const RISE_END: f32 = -7.0;
const NAN_BITS = 0x7fc00000u;

@group(0) @binding(4) var<storage, read_write> tops: array<vec4<f32>>;
// Both fields are written as the bits of an f32, so that they can hold a NaN.
@group(0) @binding(5) var<storage, read_write> binding_field: array<u32>;
@group(0) @binding(6) var<storage, read_write> difference_field: array<u32>;

fn risen_fraction(outcome: Outcome) -> f32 {
    if outcome.status == RUNNING && outcome.iterations > 0.0 {
        return saturate((log(f32(outcome.change)) / log(10.0) - RISE_START) / (RISE_END - RISE_START));
    }
    return f32(outcome.status == CONVERGED);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= range.count {
        return;
    }
    let outcome = outcomes[index];
    let counts = vec2(f32(nuclei[index].counts[NEUTRONS]), f32(nuclei[index].counts[PROTONS]));
    let binding = -f32(outcome.energy) / (counts.x + counts.y);
    let risen = risen_fraction(outcome);
    let height = select(0.0, risen * HEIGHT_PER_MEV * (binding - FLOOR_BINDING), risen > 0.0);
    tops[index] = vec4(counts.x, clamp(height, MIN_HEIGHT, MAX_HEIGHT), -counts.y, 0.0);

    let has_colour = outcome.iterations > 0.0 && (outcome.status == RUNNING || outcome.status == CONVERGED);
    binding_field[index] = select(NAN_BITS, bitcast<u32>(binding), has_colour);
    let difference = f32(-outcome.energy - nuclei[index].measured_binding);
    difference_field[index] = select(NAN_BITS, bitcast<u32>(difference), has_colour);
}
