// The tank's walls, which are mirrors; the GPU's version of `sims/water/walls.rs`.
//
// A mirror is three bits, one for each axis that it reflects. The tank is wide enough that only the nearer wall of an
// axis can be within reach.

#include "water/pass.wgsl"

const AXIS_BITS = vec3(1u, 2u, 4u);

// The coordinate of the nearer wall on each axis, if the low wall of x is at `piston_x`.
fn nearer_walls(position: vec3<f32>, piston_x: f32) -> vec3<f32> {
    return select(vec3(piston_x, 0.0, 0.0), constants.tank_size, 2.0 * position > constants.tank_size);
}

fn reflected_axes(mirror: u32) -> vec3<bool> {
    return (vec3(mirror) & AXIS_BITS) != vec3(0u);
}

fn reflect_position(position: vec3<f32>, walls: vec3<f32>, mirror: u32) -> vec3<f32> {
    return select(position, 2.0 * walls - position, reflected_axes(mirror));
}

// The image of a packed position. It continues the hydrostatic compression beyond the wall.
fn reflect_packed(packed_position: vec4<f32>, walls: vec3<f32>, mirror: u32) -> vec4<f32> {
    let image = reflect_position(packed_position.xyz, walls, mirror);
    return vec4(image, packed_position.w + dot(clock.body_forces.hydrostatic_gradient, image - packed_position.xyz));
}

// The velocity of an image. Each wall reverses its normal part, or all of it if the fluid `sticks`.
// `wall_velocity` is that of the nearer wall of x.
fn reflect_velocity(velocity: vec3<f32>, wall_velocity: f32, mirror: u32, sticks: bool) -> vec3<f32> {
    let is_odd = (countOneBits(mirror) & 1u) != 0u;
    let reflected = select(velocity, -velocity, select(reflected_axes(mirror), vec3(is_odd), sticks));
    return vec3(reflected.x + select(0.0, 2.0 * wall_velocity, reflected_axes(mirror).x), reflected.yz);
}

// The nearest point that keeps the margin from every wall at the end of the step.
fn clamp_to_tank(position: vec3<f32>) -> vec3<f32> {
    let low = vec3(clock.piston_x + clock.dt * clock.piston_velocity, 0.0, 0.0);
    return clamp(position, low + constants.wall_margin, constants.tank_size - constants.wall_margin);
}
