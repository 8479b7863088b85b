// One step of each body, with a workgroup for each: the sum of its loads, and then its kick and drift or its prescribed
// motion. `dynamics.rs` and `prescribed.rs` in `sims/water/bodies/` do the same on the CPU, and document the constants.

#include "water/body_types.wgsl"
#include "water/loads.wgsl"

const SMOOTHING_CROSSINGS: f32 = 6.0;
const GRIP_RATE: f32 = 15.0;
const GRIP_DAMPING: f32 = 4.0;
const MAX_TOOL_MACH_NUMBER: f32 = 0.08;

struct Keyframe {
    value: vec4<f32>,
    time: f32,
}

// A shift and a turn, and their rates of change.
struct MotionValue {
    value: vec4<f32>,
    rate: vec4<f32>,
}

@group(0) @binding(3) var<storage, read> specs: array<BodySpec>;
@group(0) @binding(4) var<storage, read_write> states: array<BodyState>;
@group(0) @binding(5) var<storage, read> group_loads: array<Load>;
@group(0) @binding(6) var<storage, read> pair_loads: array<PairLoad>;
@group(0) @binding(7) var<storage, read_write> stopped: array<i32>;
@group(0) @binding(8) var<storage, read> keyframes: array<Keyframe>;
@group(0) @binding(9) var<storage, read_write> maxima: array<atomic<u32>, 2>;

var<private> spec: BodySpec;
var<private> state: BodyState;

// The thread's share of the loads of a free body's contacts, and of the reactions to other bodies' contacts with it.
fn contact_share(body: u32, lane: u32) -> Load {
    let moving_count = constants.first_inlet - constants.first_moving;
    let row_length = FIRST_MOVING_PAIR + moving_count;
    let row = body - constants.first_moving;
    var load = Load();
    if lane < row_length {
        let pair = pair_loads[row * row_length + lane];
        load = Load(pair.force, 0.0, pair.torque);
    }
    if lane < moving_count {
        let pair = pair_loads[lane * row_length + FIRST_MOVING_PAIR + row];
        load = add_loads(load, Load(-pair.force, 0.0, pair.reaction_torque));
    }
    return load;
}

// Reads and clears three words of the stopped momentum, and gives the rate that delivers them within this step.
fn take_stopped(first: u32) -> vec3<f32> {
    let momentum = vec3(stopped[first], stopped[first + 1u], stopped[first + 2u]);
    stopped[first] = 0;
    stopped[first + 1u] = 0;
    stopped[first + 2u] = 0;
    return vec3<f32>(momentum) / (MOMENTUM_SCALE * clock.dt);
}

fn follow_grip() {
    let dt = clock.dt;
    // The pointer also has to move the water that the body pushes aside.
    let pull = min(dt * GRIP_DAMPING * GRIP_RATE * (1.0 + spec.volume / spec.mass), 0.5);
    let wanted = state.grip_velocity.xyz + GRIP_RATE * (state.grip_target.xyz - state.centre);
    let limited = normalize_or_zero(wanted) * min(length(wanted), MAX_TOOL_MACH_NUMBER * constants.sound_speed);
    state.velocity += pull * spec.free_translation * (limited - state.velocity);
    state.angular_momentum *= 1.0 - dt * GRIP_RATE;
    state.grip_target += dt * state.grip_velocity;
    state.grip_seconds -= dt;
}

fn kick_and_drift(load: Load) {
    let dt = clock.dt;
    let euler_torque = inertia_at(spec, state.orientation) * vec3(0.0, 0.0, -clock.body_forces.angular_acceleration);
    let acceleration = load.force / spec.mass + frame_acceleration(state.centre, state.velocity);
    state.velocity += dt * spec.free_translation * acceleration;
    state.angular_momentum += dt * spec.free_rotation * (load.torque + euler_torque);
    if state.grip_seconds > 0.0 {
        follow_grip();
    }

    state.angular_velocity = inverse_inertia_at(spec, state.orientation) * state.angular_momentum;
    state.centre += dt * state.velocity;
    let half_turn = 0.5 * dt * state.angular_velocity;
    let old = state.orientation;
    state.orientation = normalize(old + vec4(old.w * half_turn + cross(half_turn, old.xyz), -dot(half_turn, old.xyz)));
}

fn value_in_table() -> MotionValue {
    let period = spec.motion.period;
    let time = select(clock.end_time, f32(state.phase) / PHASES_PER_CYCLE * period, period > 0.0);
    var first = spec.first_keyframe;
    var last = first + spec.keyframe_count - 1u;
    while last - first > 1u {
        let middle = (first + last) / 2u;
        if keyframes[middle].time <= time {
            first = middle;
        } else {
            last = middle;
        }
    }

    let before = keyframes[first];
    let after = keyframes[last];
    let slope = (after.value - before.value) / (after.time - before.time);
    let held_time = clamp(time, before.time, after.time);
    return MotionValue(before.value + (held_time - before.time) * slope, select(vec4(0.0), slope, held_time == time));
}

fn follow_motion() {
    let motion = spec.motion;
    state.phase = phase_after(state.phase, clock.step_ticks, motion.phase_per_tick);
    var now = MotionValue();
    if spec.keyframe_count > 0u {
        now = value_in_table();
    } else {
        let angle = phase_to_radians(state.phase);
        now = MotionValue(sin(angle) * motion.amplitude, TAU / motion.period * cos(angle) * motion.amplitude);
    }

    // A GPU's sine is only accurate from -pi to pi.
    let half_angle = 0.5 * now.value.w - TAU * round(0.5 * now.value.w / TAU);
    state.orientation = normalize(vec4(sin(half_angle) * motion.axis, cos(half_angle)));
    let arm = rotate(state.orientation, spec.start_centre - motion.pivot);
    state.centre = motion.pivot + arm + now.value.xyz;
    state.angular_velocity = now.rate.w * motion.axis;
    state.velocity = now.rate.xyz + cross(state.angular_velocity, arm);
}

// `InletBuffer::advance` in `sims/water/inlets.rs` does the same on the CPU.
fn slide_buffer(inlet: InletBuffer) {
    let progress = state.progress + clock.dt * inlet.layers_per_second;
    state.new_layers = select(0u, min(u32(progress + 0.5), LAYERS), clock.is_anchoring != 0u);
    state.released_layers += state.new_layers;
    state.progress = progress - f32(state.new_layers);
    state.centre = spec.start_centre + state.progress * inlet.layer_step;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let body = group_index(thread);
    let has_work = body < constants.body_count && clock.running != 0u;
    var of_water = Load();
    var of_contacts = Load();
    if has_work {
        spec = specs[body];
        for (var group = spec.first_group + thread.lane; group < spec.end_group; group += GROUP_SIZE) {
            of_water = add_loads(of_water, group_loads[group]);
        }
        if spec.kind == FREE {
            of_contacts = contact_share(body, thread.lane);
        }
    }
    var water = sum_loads(thread.lane, of_water);
    workgroupBarrier();
    let contacts = sum_loads(thread.lane, of_contacts);
    if !has_work || thread.lane != 0u {
        return;
    }

    water.force += take_stopped(6u * body);
    water.torque += spec.radius * take_stopped(6u * body + 3u);
    let smoothing = clock.dt * constants.sound_speed / (SMOOTHING_CROSSINGS * constants.water_depth);
    state = states[body];
    state.force = water.force;
    state.torque = vec4(water.torque, 0.0);
    state.mean_force = mix(state.mean_force, vec4(water.force, 0.0), min(smoothing, 1.0));

    if spec.kind == FREE {
        kick_and_drift(add_loads(water, contacts));
    } else if spec.kind == PRESCRIBED {
        follow_motion();
    } else if spec.kind == INLET {
        slide_buffer(constants.inlets[body - constants.first_inlet]);
    }
    states[body] = state;
    atomicMax(&maxima[0], magnitude_bits(length(state.velocity) + length(state.angular_velocity) * spec.radius));
}
