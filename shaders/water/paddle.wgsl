// One touch of the Push or Stir tool, which draws the water round the pointer's ray towards the paddle's velocity.
// `sims/water/paddle.rs` does the same on the CPU.

#include "water/pass.wgsl"

struct Paddle {
    origin: vec3<f32>,
    radius: f32,
    direction: vec3<f32>,
    strength: f32,
    velocity: vec3<f32>,
    angular_velocity: f32,
}

@group(0) @binding(2) var<uniform> paddle: Paddle;
@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> velocities: array<vec4<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= constants.particle_count {
        return;
    }
    let from_origin = positions[particle].xyz - paddle.origin;
    let offset = from_origin - dot(from_origin, paddle.direction) * paddle.direction;
    let nearness = max(1.0 - dot(offset, offset) / (paddle.radius * paddle.radius), 0.0);
    let velocity = velocity_of(velocities[particle]);
    let paddle_velocity = paddle.velocity + paddle.angular_velocity * cross(paddle.direction, offset);
    let new_velocity = velocity + paddle.strength * nearness * (paddle_velocity - velocity);
    velocities[particle] = with_velocity(velocities[particle], new_velocity);
}
