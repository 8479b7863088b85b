// What both equations need to know about a particle and one neighbour. The including file declares `positions` and
// `velocities`, and sets `own` first.

#include "water/neighbours.wgsl"

struct Own {
    position: vec3<f32>,
    compression: f32,
    velocity: vec3<f32>,
    // The coordinate of the nearer wall on each axis.
    walls: vec3<f32>,
    // The velocity of the nearer wall of x.
    wall_velocity: f32,
}

struct Pair {
    // r = x_i - x_j.
    offset: vec3<f32>,
    distance_squared: f32,
    // v = v_i - v_j.
    velocity: vec3<f32>,
    other_compression: f32,
    // (1 - r / 2h)³, the part of the kernel's gradient that varies, times a boundary particle's weight.
    gradient_shape: f32,
}

var<private> own: Own;

fn set_own(packed_position: vec4<f32>, velocity: vec3<f32>) {
    let walls = nearer_walls(packed_position.xyz, clock.piston_x);
    let wall_velocity = select(0.0, clock.piston_velocity, walls.x == clock.piston_x);
    own = Own(packed_position.xyz, packed_position.w, velocity, walls, wall_velocity);
}

fn load_own(particle: u32) {
    set_own(positions[particle], velocity_of(velocities[particle]));
}

// The pair of the thread's own particle and an entry of its list. An image moves as at a no-slip wall if `sticks`.
fn pair_with(entry: u32, is_wall: bool, sticks: bool) -> Pair {
    let index = select(entry, entry & INDEX_BITS, is_wall);
    var other = positions[index];
    let packed_velocity = velocities[index];
    var other_velocity = velocity_of(packed_velocity);
    var weight = 1.0;
    if is_wall {
        other = reflect_packed(other, own.walls, entry >> MIRROR_SHIFT);
        other_velocity = reflect_velocity(other_velocity, own.wall_velocity, entry >> MIRROR_SHIFT, sticks);
        weight = select(1.0, bitcast<f32>(packed_velocity.w), is_boundary_particle(index));
    }

    let offset = own.position - other.xyz;
    let distance_squared = dot(offset, offset);
    let nearness = saturate(1.0 - sqrt(distance_squared) * constants.inverse_support);
    let gradient_shape = weight * nearness * nearness * nearness;
    return Pair(offset, distance_squared, own.velocity - other_velocity, other.w, gradient_shape);
}
