// Starts a step: chooses its length from the peaks of the step before, or stops the clock.

#include "common/wide.wgsl"
#include "water/types.wgsl"

const ACOUSTIC_LIMIT: f32 = 0.6;
const FORCE_LIMIT: f32 = 0.25;
const TICKS_PER_SECOND: f32 = 1e9;
const BLOWN_UP: f32 = 3.0;
const LEAST_ACCELERATION = 1e-6;
const RADIANS_PER_PHASE = 6.283185307 / 4294967296.0;

// The bits of two floats that are not negative. As integers they order the same way, with NaN on top.
struct Peaks {
    speed: u32,
    acceleration: u32,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> stop_tick: vec2<u32>;
@group(0) @binding(2) var<storage, read_write> clock: Clock;
@group(0) @binding(3) var<storage, read_write> peaks: Peaks;

// The twin of `sims/water/motion.rs`.
fn forcing_at(phase: u32) -> Forcing {
    let motion = constants.motion;
    let rate = motion.angular_frequency;
    let angle = f32(bitcast<i32>(phase)) * RADIANS_PER_PHASE;
    let tilt = motion.tilt * sin(angle);
    let upright = vec2(motion.shake * rate * rate * sin(angle), constants.gravity.y);
    // A still tank must not inherit the error that a GPU's cosine may have at zero.
    let turned = select(cos(tilt) * upright + sin(tilt) * vec2(upright.y, -upright.x), upright, tilt == 0.0);
    let gravity = vec3(turned, 0.0);
    let lapse = gravity / (constants.sound_speed * constants.sound_speed);
    return Forcing(gravity, motion.tilt * rate * cos(angle), lapse, -rate * rate * tilt);
}

@compute @workgroup_size(1)
fn main() {
    let running = is_before(clock.ticks, stop_tick) && peaks.speed < bitcast<u32>(BLOWN_UP * constants.sound_speed);
    clock.running = u32(running);
    if !running {
        return;
    }
    let h = constants.smoothing_length;
    let acoustic = ACOUSTIC_LIMIT * h / (constants.sound_speed + bitcast<f32>(peaks.speed));
    let forced = FORCE_LIMIT * sqrt(h / max(bitcast<f32>(peaks.acceleration), LEAST_ACCELERATION));
    let ticks = max(u32(min(acoustic, forced) * TICKS_PER_SECOND), 1u);

    clock.forcing = forcing_at(clock.phase);
    clock.phase += u32(f32(ticks) * constants.motion.phase_per_tick);
    clock.step = add(clock.step, 1u);
    clock.ticks = add(clock.ticks, ticks);
    clock.dt = f32(ticks) / TICKS_PER_SECOND;
    peaks = Peaks(0u, 0u);
}
