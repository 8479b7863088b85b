// The new velocities compress and move each particle.

#include "water/distance_field.wgsl"
#include "water/neighbours.wgsl"

const LEAST_CLEARANCE: f32 = 0.2;

@group(0) @binding(5) var<storage, read_write> next_places: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> next_motions: array<vec4<u32>>;

// A scalar, carried in x.
fn term(own: Image, pair: Pair, is_boundary: bool) -> vec3<f32> {
    var rate = pair.separation;
    if !is_boundary {
        let excess = pair.other.w - own.compression + dot(clock.forcing.lapse, pair.offset);
        rate -= constants.diffusion * excess * pair.distance_squared / (pair.distance_squared + constants.softening);
    }
    return vec3(rate, 0.0, 0.0);
}

fn mirror_back(sum: vec3<f32>, flip: vec3<f32>) -> vec3<f32> {
    return sum;
}

fn within_walls(position: vec3<f32>) -> vec3<f32> {
    return clamp(position, vec3(constants.wall_margin), constants.tank - constants.wall_margin);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if is_idle(particle) {
        return;
    }
    let place = places[particle];
    let motion = motions[particle];
    var velocity = velocity_of(motion);
    let unlimited = place.w + clock.dt * sum_over_neighbours(place, velocity).x;
    // Unlike `max`, this keeps NaN, so that it is noticed.
    let compression = select(unlimited, constants.min_compression, unlimited < constants.min_compression);

    let free = place.xyz + clock.dt * velocity;
    var position = within_walls(free);
    // A wall that stops a particle takes its velocity along that axis.
    velocity = select(vec3(0.0), velocity, position == free);

    let field = sample_field(position);
    if field.w < constants.wall_margin {
        let normal = field.xyz / max(length(field.xyz), 1e-20);
        position = within_walls(position + (constants.wall_margin - field.w) * normal);
        velocity -= min(dot(velocity, normal), 0.0) * normal;
        // In a wedge, moving out of one side moves into the other.
        if sample_field(position).w < LEAST_CLEARANCE * constants.wall_margin {
            position = place.xyz;
            velocity = vec3(0.0);
        }
    }
    next_places[particle] = vec4(position, compression);
    next_motions[particle] = with_velocity(motion, velocity);
}
