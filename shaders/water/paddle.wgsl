// One touch of the Push or Stir tool, which draws the water round the pointer's ray towards the paddle's velocity.
// `sims/water/tools.rs` does the same on the CPU.

#include "water/touch.wgsl"

@group(0) @binding(4) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> velocities: array<vec4<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= water_slots() {
        return;
    }
    let from_origin = positions[particle].xyz - touch.origin;
    let offset = from_origin - dot(from_origin, touch.direction) * touch.direction;
    let nearness = max(1.0 - dot(offset, offset) / (touch.radius * touch.radius), 0.0);
    let velocity = velocity_of(velocities[particle]);
    let paddle_velocity = touch.velocity + touch.angular_velocity * cross(touch.direction, offset);
    let new_velocity = velocity + touch.strength * nearness * (paddle_velocity - velocity);
    velocities[particle] = with_velocity(velocities[particle], new_velocity);
}
