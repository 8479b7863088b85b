// One touch of the Grab tool. `sims/water/bodies/grip.rs` does the same on the CPU.

#include "water/body_types.wgsl"
#include "water/touch.wgsl"

// One touch holds a body for this many simulated seconds.
const GRIP_SECONDS: f32 = 0.1;

@group(0) @binding(4) var<storage, read> specs: array<BodySpec>;
@group(0) @binding(5) var<storage, read_write> states: array<BodyState>;

fn depth_of(point: vec3<f32>) -> f32 {
    return dot(point - touch.origin, touch.direction);
}

fn on_ray(point: vec3<f32>) -> vec3<f32> {
    return touch.origin + depth_of(point) * touch.direction;
}

@compute @workgroup_size(1)
fn main() {
    var chosen = constants.body_count;
    var chosen_depth = 1e30;
    for (var body = constants.first_moving; body < constants.first_inlet; body++) {
        let centre = states[body].centre;
        if states[body].grip_seconds > 0.0 {
            chosen = body;
            break;
        }
        let is_pointed_at = specs[body].kind == FREE && distance(on_ray(centre), centre) < specs[body].radius;
        if is_pointed_at && depth_of(centre) < chosen_depth {
            chosen = body;
            chosen_depth = depth_of(centre);
        }
    }

    if chosen < constants.body_count {
        states[chosen].grip_target = vec4(clamp(on_ray(states[chosen].centre), vec3(0.0), constants.tank_size), 0.0);
        states[chosen].grip_velocity = vec4(touch.velocity, 0.0);
        states[chosen].grip_seconds = GRIP_SECONDS;
    }
}
