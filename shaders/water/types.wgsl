// The structs that water's passes share with `sims/water/`.
//
// A particle is two vectors. Its place is (position, compression). Its motion is (velocity, id), kept as integers
// so that no id is ever flushed as a denormal float.

#include "numerics/grid.wgsl"

const FRONT_BINS = 4096u;
const MOST_PROBES = 8u;

struct FieldGrid {
    origin: vec3<f32>,
    cell: f32,
    nodes: vec3<u32>,
    node_count: u32,
}

struct Motion {
    tilt: f32,
    shake: f32,
    angular_frequency: f32,
    phase_per_tick: f32,
}

struct Constants {
    grid: Grid,
    field: FieldGrid,
    motion: Motion,
    probes: array<vec4<f32>, MOST_PROBES>,
    tank: vec3<f32>,
    count: u32,
    gravity: vec3<f32>,
    sound_speed: f32,
    lining_low: vec3<f32>,
    fixed_count: u32,
    lining_high: vec3<f32>,
    probe_count: u32,
    smoothing_length: f32,
    inverse_support: f32,
    softening: f32,
    viscosity: f32,
    diffusion: f32,
    gradient_scale: f32,
    wall_margin: f32,
    floor_layer: f32,
    front_rank: u32,
    steps_per_sample: u32,
    depth: f32,
    spacing: f32,
    min_compression: f32,
}

struct Forcing {
    gravity: vec3<f32>,
    spin: f32,
    lapse: vec3<f32>,
    spin_rate: f32,
}

// 64-bit counts are (low word, high word).
struct Clock {
    forcing: Forcing,
    step: vec2<u32>,
    ticks: vec2<u32>,
    phase: u32,
    dt: f32,
    running: u32,
    fixed_cells: u32,
}

fn velocity_of(motion: vec4<u32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(motion.xyz);
}

fn with_velocity(motion: vec4<u32>, velocity: vec3<f32>) -> vec4<u32> {
    return vec4(bitcast<vec3<u32>>(velocity), motion.w);
}
