// One touch of a tool. `sims/water/tools.rs` documents the members.

#include "water/pass.wgsl"

struct Touch {
    origin: vec3<f32>,
    radius: f32,
    direction: vec3<f32>,
    strength: f32,
    velocity: vec3<f32>,
    angular_velocity: f32,
}

@group(0) @binding(3) var<uniform> touch: Touch;
