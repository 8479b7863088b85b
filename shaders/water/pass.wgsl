// What every pass over the particles starts with.

#include "common/dispatch.wgsl"
#include "water/types.wgsl"

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> clock: Clock;

fn is_idle(particle: u32) -> bool {
    return particle >= constants.count || clock.running == 0u;
}
