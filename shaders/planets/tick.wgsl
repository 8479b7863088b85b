// Starts a step: chooses its length from the limit that the step before found, or stops the clock.

#include "common/wide.wgsl"
#include "planets/types.wgsl"

const TICKS_PER_UNIT: f32 = 16777216.0;

@group(0) @binding(1) var<storage, read_write> clock: Clock;
@group(0) @binding(2) var<uniform> stop_tick: vec2<u32>;

@compute @workgroup_size(1)
fn main() {
    clock.dt = 0.0;
    if is_less_u64(clock.ticks, stop_tick) && clock.max_inverse_dt < BLOW_UP_INVERSE_DT {
        let ticks = u32(TICKS_PER_UNIT / max(clock.max_inverse_dt, 1.0 / constants.max_dt));
        clock.step = add_u64(clock.step, 1u);
        clock.ticks = add_u64(clock.ticks, ticks);
        clock.dt = f32(ticks) / TICKS_PER_UNIT;
    }
}
