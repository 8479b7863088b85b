// What every pass over the particles starts with.

#include "common/dispatch.wgsl"
#include "planets/types.wgsl"

@group(0) @binding(1) var<uniform> clock: Clock;

// Whether a thread has nothing to do: it is beyond the last particle, or the clock has stopped.
fn is_idle(particle: u32) -> bool {
    return particle >= constants.count || clock.dt == 0.0;
}
