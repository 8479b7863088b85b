// Ends a step: totals the sums, moves the main body's centre, and keeps a sample for the host.

#include "planets/sums.wgsl"
#include "planets/types.wgsl"

const SAMPLE_SLOTS = 64u;
const EXPONENT_BITS = 0x7f800000u;

struct Sample {
    sums: Sums,
    clock: Clock,
}

@group(0) @binding(1) var<storage, read_write> clock: Clock;
@group(0) @binding(2) var<storage, read> partial_sums: array<Sums>;
@group(0) @binding(3) var<storage, read_write> samples: array<Sample, SAMPLE_SLOTS>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(local_invocation_index) lane: u32) {
    var own = Sums();
    for (var group = lane; group * GROUP_SIZE < constants.count; group += GROUP_SIZE) {
        own = combined(own, partial_sums[group]);
    }
    let total = group_total(lane, own);
    if lane != 0u || clock.dt == 0.0 {
        return;
    }

    let is_finite = all((bitcast<vec3<u32>>(total.energies) & vec3(EXPONENT_BITS)) != vec3(EXPONENT_BITS));
    clock.max_inverse_dt = select(BLOW_UP_INVERSE_DT, total.max_inverse_dt, is_finite);
    if total.weight > 0.0 {
        clock.body_centre += total.weighted_offset / total.weight;
        clock.body_velocity = total.weighted_velocity / total.weight;
    }
    samples[clock.step.x % SAMPLE_SLOTS] = Sample(total, clock);
}
