// One touch of a tool, the twin of `sims/water/paddle.rs`.

#include "water/pass.wgsl"

struct Paddle {
    origin: vec3<f32>,
    radius: f32,
    direction: vec3<f32>,
    grip: f32,
    velocity: vec3<f32>,
    swirl: f32,
}

@group(0) @binding(2) var<uniform> paddle: Paddle;
@group(0) @binding(3) var<storage, read> places: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> motions: array<vec4<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= constants.count {
        return;
    }
    let from_origin = places[particle].xyz - paddle.origin;
    let offset = from_origin - dot(from_origin, paddle.direction) * paddle.direction;
    let nearness = max(1.0 - dot(offset, offset) / (paddle.radius * paddle.radius), 0.0);
    let velocity = velocity_of(motions[particle]);
    let wanted = paddle.velocity + paddle.swirl * cross(paddle.direction, offset);
    motions[particle] = with_velocity(motions[particle], velocity + paddle.grip * nearness * (wanted - velocity));
}
