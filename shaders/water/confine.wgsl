// Ends the drift: projects each particle out of any inlet or obstacle, as `sims/water/bodies/projection.rs` does, and lets the
// outlets hold it or take it away, as `sims/water/outlets.rs` describes.

#include "water/distance_field.wgsl"
#include "water/inlets.wgsl"
#include "water/walls.wgsl"

// A particle that would end up closer to a fixed obstacle than this fraction of the margin stays where it was.
const MIN_CLEARANCE: f32 = 0.2;
// Water keeps this many layers ahead of the end of an inlet's pipe, plus its buffer's progress.
const CLEAR_LAYERS: f32 = 2.1;

@group(0) @binding(6) var<storage, read> previous_positions: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read_write> positions: array<vec4<f32>>;
@group(0) @binding(8) var<storage, read_write> velocities: array<vec4<u32>>;
// For each body, the momentum that it has stopped, and then that angular momentum over its radius.
@group(0) @binding(9) var<storage, read_write> stopped: array<atomic<i32>>;

fn add_stopped(first: u32, momentum: vec3<f32>) {
    let fixed_point = vec3<i32>(round(MOMENTUM_SCALE * momentum));
    atomicAdd(&stopped[first], fixed_point.x);
    atomicAdd(&stopped[first + 1u], fixed_point.y);
    atomicAdd(&stopped[first + 2u], fixed_point.z);
}

fn project_out(particle: u32) {
    let packed_position = positions[particle];
    let drifted = packed_position.xyz;
    var nearest = sample_fixed(drifted);
    var body = constants.body_count;
    for (var index = constants.first_moving; index < constants.first_inlet; index++) {
        if distance(drifted, states[index].centre) < specs[index].radius {
            let field = sample_moving(index, drifted);
            if field.w < nearest.w {
                nearest = field;
                body = index;
            }
        }
    }
    if !(nearest.w < constants.wall_margin) {
        return;
    }

    if body == constants.body_count {
        body = owner_at(drifted);
    }
    let velocity = velocity_of(velocities[particle]);
    let arm = drifted - states[body].centre;
    let normal = normalize_or_zero(nearest.xyz);
    var position = clamp_to_tank(drifted + (constants.wall_margin - nearest.w) * normal);
    var lost = min(dot(velocity - velocity_at(states[body], arm), normal), 0.0) * normal;
    // In a wedge, moving out of one side moves into the other.
    if sample_fixed(position).w < MIN_CLEARANCE * constants.wall_margin {
        position = previous_positions[particle].xyz;
        lost = velocity;
    }

    positions[particle] = vec4(position, packed_position.w);
    velocities[particle] = with_velocity(velocities[particle], velocity - lost);
    add_stopped(6u * body, lost);
    add_stopped(6u * body + 3u, cross(arm, lost) / specs[body].radius);
}

// `InletBuffer::push_out` in `sims/water/inlets.rs` does the same on the CPU.
fn push_out_of_inlet(particle: u32, inlet: InletBuffer, progress: f32) {
    let normal_step = select(inlet.layer_step, vec3(0.0), inlet.layers_per_metre == vec3(0.0));
    let extension = (CLEAR_LAYERS + progress) * normal_step;
    let low = inlet.low + min(extension, vec3(0.0));
    let high = inlet.high + max(extension, vec3(0.0));
    let packed_position = positions[particle];
    let place = locate_at_inlet(inlet, packed_position.xyz).xyz;
    if !(all(place > low) && all(place < high)) {
        return;
    }

    let moves = select(high - place, low - place, place - low < high - place);
    let lengths = abs(moves);
    let along_x = lengths.x <= min(lengths.y, lengths.z);
    let along_y = !along_x && lengths.y <= lengths.z;
    let way_out = select(vec3(0.0), moves, vec3(along_x, along_y, !along_x && !along_y));
    let of_surface = select(vec3(0.0), inlet.layers_per_second * normal_step, dot(way_out, normal_step) > 0.0);
    let velocity = velocity_of(velocities[particle]);
    let is_inward = (velocity - of_surface) * way_out < vec3(0.0);
    positions[particle] = vec4(clamp_to_tank(packed_position.xyz + way_out), packed_position.w);
    velocities[particle] = with_velocity(velocities[particle], select(velocity, of_surface, is_inward));
}

fn pass_outlets(particle: u32) {
    let position = positions[particle].xyz;
    var drains = false;
    for (var index = 0u; index < constants.outlet_count; index++) {
        let outlet = constants.outlets[index];
        if all(position >= outlet.low) && all(position <= outlet.high) {
            let spills = position.y > outlet.spill_height;
            drains = drains || spills || dot(position, outlet.normal) > outlet.end;
            if !spills {
                let compression = clock.body_forces.hydrostatic_gradient.y * (position.y - outlet.level);
                positions[particle] = vec4(position, compression);
                velocities[particle] = with_velocity(velocities[particle], outlet.velocity);
            }
        }
    }
    if drains && clock.is_anchoring != 0u {
        positions[particle] = vec4(vec3(NOWHERE), 0.0);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if is_idle(particle) {
        return;
    }
    for (var index = 0u; index < inlet_count(); index++) {
        push_out_of_inlet(particle, constants.inlets[index], states[constants.first_inlet + index].progress);
    }
    project_out(particle);
    pass_outlets(particle);
}
