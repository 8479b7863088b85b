// The new velocities compress and move each particle.

#include "water/neighbours.wgsl"

@group(0) @binding(5) var<storage, read_write> next_places: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> next_motions: array<vec4<u32>>;

// A scalar, carried in x.
fn term(own: Image, pair: Pair, mirrored: bool) -> vec3<f32> {
    var rate = pair.separation;
    if !mirrored {
        let excess = pair.other.w - own.compression + dot(constants.lapse, pair.offset);
        rate -= constants.diffusion * excess * pair.distance_squared / (pair.distance_squared + constants.softening);
    }
    return vec3(rate, 0.0, 0.0);
}

fn mirror_back(sum: vec3<f32>, flip: vec3<f32>) -> vec3<f32> {
    return sum;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if is_idle(particle) {
        return;
    }
    let place = places[particle];
    let motion = motions[particle];
    let velocity = velocity_of(motion);
    let compression = place.w + clock.dt * sum_over_neighbours(place, velocity).x;

    let free = place.xyz + clock.dt * velocity;
    let position = clamp(free, vec3(constants.wall_margin), constants.tank - constants.wall_margin);
    next_places[particle] = vec4(position, compression);
    // A wall that stops a particle takes its velocity along that axis.
    next_motions[particle] = with_velocity(motion, select(vec3(0.0), velocity, position == free));
}
