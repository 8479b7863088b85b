// Starts a step: chooses its length from the CFL, force and viscous conditions, or stops the clock.
// It also decides whether the step ends with new anchors.
// `constants.rs`, `clock.rs` and `anchors.rs` in `sims/water/` document the constants that have no comment here.

#include "common/wide.wgsl"
#include "water/types.wgsl"

const CFL_NUMBER: f32 = 0.6;
const FORCE_STEP_FACTOR: f32 = 0.25;
const TICKS_PER_SECOND: f32 = 1e9;
const MAX_MACH_NUMBER: f32 = 3.0;
const STEPS_BETWEEN_CHANCES: f32 = 4.0;
const MAX_LIST_TRAVEL: f32 = 1.0;
const MAX_LIST_STEPS = 20u;
// Keeps the force condition from dividing by zero.
const MIN_ACCELERATION = 1e-6;

// The bits of two floats that are not negative. As integers they order the same way, with NaN on top.
struct StepMaxima {
    speed: u32,
    acceleration: u32,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> arrays: ArrayLayout;
@group(0) @binding(2) var<uniform> stop_tick: vec2<u32>;
// 1 if the host has recorded the passes that sort and list after this step, and otherwise 0.
@group(0) @binding(3) var<uniform> may_anchor: u32;
@group(0) @binding(4) var<storage, read_write> clock: DeviceClock;
@group(0) @binding(5) var<storage, read_write> maxima: StepMaxima;
// The number of blocks that the sort's scan works on, which is zero unless the step ends with new anchors.
@group(0) @binding(6) var<storage, read_write> scan_blocks: u32;
@group(0) @binding(7) var<storage, read> cell_starts: array<u32>;

// The body forces in the tank's frame at a phase of its motion, as `sims/water/motion.rs` computes them on the CPU.
fn body_forces_at(phase: u32) -> BodyForces {
    let motion = constants.motion;
    let omega = motion.angular_frequency;
    let angle = phase_to_radians(phase);
    let tilt = motion.tilt * sin(angle);
    let upright = vec2(motion.shake * omega * omega * sin(angle), constants.gravity.y);
    // A still tank must not inherit the error that a GPU's cosine may have at zero.
    let turned = select(cos(tilt) * upright + sin(tilt) * vec2(upright.y, -upright.x), upright, tilt == 0.0);
    let gravity = vec3(turned, 0.0);
    let hydrostatic_gradient = gravity / (constants.sound_speed * constants.sound_speed);
    return BodyForces(gravity, motion.tilt * omega * cos(angle), hydrostatic_gradient, -omega * omega * tilt);
}

fn seconds_of(ticks: vec2<u32>) -> f32 {
    return (f32(ticks.y) * 4294967296.0 + f32(ticks.x)) / TICKS_PER_SECOND;
}

// Sets the piston for the start of the step, as `sims/water/waves.rs` does on the CPU.
fn move_piston() {
    let waves = constants.waves;
    if waves.amplitude == 0.0 {
        return;
    }
    let fraction = min(seconds_of(clock.ticks) / waves.ramp_seconds, 1.0);
    let ramp = fraction * fraction * (3.0 - 2.0 * fraction);
    let ramp_rate = 6.0 * fraction * (1.0 - fraction) / waves.ramp_seconds;
    let angle = phase_to_radians(clock.wave_phase);
    clock.piston_x = waves.rest + waves.amplitude * ramp * sin(angle);
    clock.piston_velocity = waves.amplitude * (ramp * waves.angular_frequency * cos(angle) + ramp_rate * sin(angle));
}

// Ages the neighbour lists by a step in which the fastest particle moves `travel` spacings.
fn age_lists(travel: f32) {
    clock.list_travel += travel;
    clock.list_steps++;
    clock.listed_piston = clock.piston_anchor;
    let travel_at_last_use = clock.list_travel + (STEPS_BETWEEN_CHANCES - 1.0) * travel;
    let is_stale = travel_at_last_use > MAX_LIST_TRAVEL || clock.list_steps >= MAX_LIST_STEPS;
    if is_stale && may_anchor != 0u {
        clock.list_travel = 0.0;
        clock.list_steps = 0u;
        clock.piston_anchor = clock.piston_x + clock.dt * clock.piston_velocity;
        clock.is_anchoring = 1u;
        scan_blocks = arrays.scan_blocks;
    }
}

@compute @workgroup_size(1)
fn main() {
    let is_stable = maxima.speed < bitcast<u32>(MAX_MACH_NUMBER * constants.sound_speed);
    clock.particle_count = cell_starts[constants.grid.cell_count];
    let running = is_less_u64(clock.ticks, stop_tick) && is_stable && clock.particle_count <= constants.budget;
    clock.running = u32(running);
    clock.is_anchoring = 0u;
    scan_blocks = 0u;
    if !running {
        return;
    }

    let h = constants.smoothing_length;
    let cfl_limit = constants.step_fraction * CFL_NUMBER * h / (constants.sound_speed + bitcast<f32>(maxima.speed));
    let force_limit = FORCE_STEP_FACTOR * sqrt(h / max(bitcast<f32>(maxima.acceleration), MIN_ACCELERATION));
    let ticks = max(u32(min(min(cfl_limit, force_limit), constants.max_step) * TICKS_PER_SECOND), 1u);

    clock.body_forces = body_forces_at(clock.phase);
    move_piston();
    clock.phase = phase_after(clock.phase, ticks, constants.motion.phase_per_tick);
    clock.wave_phase = phase_after(clock.wave_phase, ticks, constants.waves.phase_per_tick);
    clock.step = add_u64(clock.step, 1u);
    clock.ticks = add_u64(clock.ticks, ticks);
    clock.step_ticks = ticks;
    clock.end_time = seconds_of(clock.ticks);
    clock.dt = f32(ticks) / TICKS_PER_SECOND;
    age_lists(clock.dt * bitcast<f32>(maxima.speed) / constants.spacing);
    maxima = StepMaxima(0u, 0u);
}
