// The continuity equation and the drift: the new velocities compress and move each particle, which walls and obstacles
// then keep out. `sims/water/cpu/equations.rs` has the equations.

#include "water/distance_field.wgsl"
#include "water/neighbours.wgsl"

// A particle that would end up closer to an obstacle than this fraction of the wall margin stays where it was.
const MIN_CLEARANCE: f32 = 0.2;
// Keeps a flat spot of the distance field from dividing by zero.
const MIN_GRADIENT = 1e-20;

@group(0) @binding(5) var<storage, read_write> next_positions: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> next_velocities: array<vec4<u32>>;

// `water/neighbours.wgsl` calls this for each neighbour, and multiplies it by the kernel's gradient factor, which is
// negative. The term is the velocity's divergence and, between water particles, density diffusion. It is a scalar, so
// only the result's `.x` is used.
fn pair_term(own: Image, pair: Pair, is_boundary: bool) -> vec3<f32> {
    var rate = pair.v_dot_r;
    if !is_boundary {
        let excess = pair.other.w - own.compression + dot(clock.body_forces.hydrostatic_gradient, pair.offset);
        let softened = pair.distance_squared + constants.softening;
        rate -= constants.density_diffusion * excess * pair.distance_squared / softened;
    }
    return vec3(rate, 0.0, 0.0);
}

// `water/neighbours.wgsl` calls this to bring back a sum that it took at the particle's mirror image in a wall.
// A reflection leaves a scalar as it is.
fn mirror_back(sum: vec3<f32>, flip: vec3<f32>) -> vec3<f32> {
    return sum;
}

fn clamp_to_tank(position: vec3<f32>) -> vec3<f32> {
    return clamp(position, vec3(constants.wall_margin), constants.tank_size - constants.wall_margin);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if is_idle(particle) {
        return;
    }
    let packed_position = positions[particle];
    let packed_velocity = velocities[particle];
    var velocity = velocity_of(packed_velocity);

    let old_compression = packed_position.w;
    let unlimited = old_compression + clock.dt * sum_over_neighbours(packed_position, velocity).x;
    // Suction is limited. Unlike `max`, `select` keeps NaN, so that it is noticed.
    let compression = select(unlimited, constants.min_compression, unlimited < constants.min_compression);

    let unclamped = packed_position.xyz + clock.dt * velocity;
    var position = clamp_to_tank(unclamped);
    // A wall that stops a particle takes its velocity along that axis.
    velocity = select(vec3(0.0), velocity, position == unclamped);

    // Project the particle out of any obstacle, and remove its inward velocity.
    let field = sample_field(position);
    let clearance = field.w;
    if clearance < constants.wall_margin {
        let normal = field.xyz / max(length(field.xyz), MIN_GRADIENT);
        position = clamp_to_tank(position + (constants.wall_margin - clearance) * normal);
        velocity -= min(dot(velocity, normal), 0.0) * normal;
        // In a wedge, moving out of one side moves into the other.
        if sample_field(position).w < MIN_CLEARANCE * constants.wall_margin {
            position = packed_position.xyz;
            velocity = vec3(0.0);
        }
    }
    next_positions[particle] = vec4(position, compression);
    next_velocities[particle] = with_velocity(packed_velocity, velocity);
}
