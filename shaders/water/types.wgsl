// The structs that water's passes share with `sims/water/`.
//
// A particle is two vectors. Its place is (position, compression). Its motion is (velocity, id), kept as integers
// so that no id is ever flushed as a denormal float.

#include "numerics/grid.wgsl"

const FRONT_BINS = 4096u;

struct Constants {
    grid: Grid,
    tank: vec3<f32>,
    count: u32,
    gravity: vec3<f32>,
    sound_speed: f32,
    lapse: vec3<f32>,
    smoothing_length: f32,
    inverse_support: f32,
    softening: f32,
    viscosity: f32,
    diffusion: f32,
    gradient_scale: f32,
    wall_margin: f32,
    floor_layer: f32,
    front_rank: u32,
}

// 64-bit counts are (low word, high word).
struct Clock {
    step: vec2<u32>,
    ticks: vec2<u32>,
    dt: f32,
    running: u32,
}

struct Sample {
    step: vec2<u32>,
    ticks: vec2<u32>,
    specific_energy: f32,
    front_bin: u32,
}

fn velocity_of(motion: vec4<u32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(motion.xyz);
}

fn with_velocity(motion: vec4<u32>, velocity: vec3<f32>) -> vec4<u32> {
    return vec4(bitcast<vec3<u32>>(velocity), motion.w);
}
