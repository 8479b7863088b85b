// Starts a step: chooses its length from the CFL and force conditions on the step before, or stops the clock.
// `sims/water/constants.rs` and `sims/water/clock.rs` document the first four constants.

#include "common/wide.wgsl"
#include "water/types.wgsl"

const CFL_NUMBER: f32 = 0.6;
const FORCE_STEP_FACTOR: f32 = 0.25;
const TICKS_PER_SECOND: f32 = 1e9;
const MAX_MACH_NUMBER: f32 = 3.0;
// Keeps the force condition from dividing by zero.
const MIN_ACCELERATION = 1e-6;
const RADIANS_PER_PHASE = 6.283185307 / 4294967296.0;

// The bits of two floats that are not negative. As integers they order the same way, with NaN on top.
struct StepMaxima {
    speed: u32,
    acceleration: u32,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> stop_tick: vec2<u32>;
@group(0) @binding(2) var<storage, read_write> clock: DeviceClock;
@group(0) @binding(3) var<storage, read_write> maxima: StepMaxima;

// The body forces in the tank's frame at a phase of its motion, as `sims/water/motion.rs` computes them on the CPU.
fn body_forces_at(phase: u32) -> BodyForces {
    let motion = constants.motion;
    let omega = motion.angular_frequency;
    let angle = f32(bitcast<i32>(phase)) * RADIANS_PER_PHASE;
    let tilt = motion.tilt * sin(angle);
    let upright = vec2(motion.shake * omega * omega * sin(angle), constants.gravity.y);
    // A still tank must not inherit the error that a GPU's cosine may have at zero.
    let turned = select(cos(tilt) * upright + sin(tilt) * vec2(upright.y, -upright.x), upright, tilt == 0.0);
    let gravity = vec3(turned, 0.0);
    let hydrostatic_gradient = gravity / (constants.sound_speed * constants.sound_speed);
    return BodyForces(gravity, motion.tilt * omega * cos(angle), hydrostatic_gradient, -omega * omega * tilt);
}

@compute @workgroup_size(1)
fn main() {
    let is_stable = maxima.speed < bitcast<u32>(MAX_MACH_NUMBER * constants.sound_speed);
    let running = is_less_u64(clock.ticks, stop_tick) && is_stable;
    clock.running = u32(running);
    if !running {
        return;
    }

    let h = constants.smoothing_length;
    let cfl_limit = CFL_NUMBER * h / (constants.sound_speed + bitcast<f32>(maxima.speed));
    let force_limit = FORCE_STEP_FACTOR * sqrt(h / max(bitcast<f32>(maxima.acceleration), MIN_ACCELERATION));
    let ticks = max(u32(min(cfl_limit, force_limit) * TICKS_PER_SECOND), 1u);

    clock.body_forces = body_forces_at(clock.phase);
    clock.phase += u32(f32(ticks) * constants.motion.phase_per_tick);
    clock.step = add_u64(clock.step, 1u);
    clock.ticks = add_u64(clock.ticks, ticks);
    clock.dt = f32(ticks) / TICKS_PER_SECOND;
    maxima = StepMaxima(0u, 0u);
}
