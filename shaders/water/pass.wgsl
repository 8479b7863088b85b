// The bindings and helpers that every pass over the particles starts with.

#include "common/dispatch.wgsl"
#include "numerics/wendland.wgsl"
#include "water/types.wgsl"

// A run of cells holds about 30 particles. The cap only bounds the time that collapsed or NaN water can take.
const MAX_RUN_LENGTH = 2048u;

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> clock: DeviceClock;

// Whether a thread has nothing to do: it is past the last water particle, or the clock has stopped.
fn is_idle(particle: u32) -> bool {
    return particle >= constants.particle_count || clock.running == 0u;
}

// A particle's terms in a kernel-weighted mean of the compression at `offset` from it: its weight, and its weight times
// the compression that it implies there by hydrostatics.
fn weighted_compression(packed_position: vec4<f32>, offset: vec3<f32>) -> vec2<f32> {
    let nearness = max(1.0 - length(offset) * constants.inverse_support, 0.0);
    let weight = WEIGHT_SCALE * kernel_shape(nearness);
    return weight * vec2(1.0, packed_position.w + dot(clock.body_forces.hydrostatic_gradient, offset));
}
