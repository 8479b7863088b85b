// Starts a step: chooses its length from the peaks of the step before, or stops the clock.

#include "water/types.wgsl"

const ACOUSTIC_LIMIT: f32 = 0.6;
const FORCE_LIMIT: f32 = 0.25;
const TICKS_PER_SECOND: f32 = 1e9;
const LEAST_ACCELERATION = 1e-6;

// The bits of two floats that are not negative. As integers they order the same way, with NaN on top.
struct Peaks {
    speed: u32,
    acceleration: u32,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> stop_tick: vec2<u32>;
@group(0) @binding(2) var<storage, read_write> clock: Clock;
@group(0) @binding(3) var<storage, read_write> peaks: Peaks;

fn add(count: vec2<u32>, more: u32) -> vec2<u32> {
    let low = count.x + more;
    return vec2(low, count.y + u32(low < more));
}

fn is_before(a: vec2<u32>, b: vec2<u32>) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

@compute @workgroup_size(1)
fn main() {
    let running = is_before(clock.ticks, stop_tick) && peaks.speed < bitcast<u32>(constants.sound_speed);
    clock.running = u32(running);
    if !running {
        return;
    }
    let h = constants.smoothing_length;
    let acoustic = ACOUSTIC_LIMIT * h / (constants.sound_speed + bitcast<f32>(peaks.speed));
    let forced = FORCE_LIMIT * sqrt(h / max(bitcast<f32>(peaks.acceleration), LEAST_ACCELERATION));
    let ticks = max(u32(min(acoustic, forced) * TICKS_PER_SECOND), 1u);

    clock.step = add(clock.step, 1u);
    clock.ticks = add(clock.ticks, ticks);
    clock.dt = f32(ticks) / TICKS_PER_SECOND;
    peaks = Peaks(0u, 0u);
}
