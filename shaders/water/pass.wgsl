// What every pass over the particles starts with.

#include "common/dispatch.wgsl"
#include "numerics/wendland.wgsl"
#include "water/types.wgsl"

// A run holds about 30 particles. The cap only bounds the time that collapsed or NaN water can take.
const LONGEST_RUN = 2048u;

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> clock: Clock;

fn is_idle(particle: u32) -> bool {
    return particle >= constants.count || clock.running == 0u;
}

// A particle's volume times the kernel, and that times the compression that it implies at `offset` from itself.
fn weighted_compression(place: vec4<f32>, offset: vec3<f32>) -> vec2<f32> {
    let nearness = max(1.0 - length(offset) * constants.inverse_support, 0.0);
    let weight = WEIGHT_SCALE * kernel_shape(nearness);
    return weight * vec2(1.0, place.w + dot(clock.forcing.lapse, offset));
}
