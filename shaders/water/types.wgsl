// The structs that water's passes share with `sims/water/`, where the Rust structs of the same names document them.
//
// A particle is two vectors. Its packed position is (position, compression). Its packed velocity is (velocity, id),
// kept as integers so that no id is ever flushed as a denormal float.

#include "numerics/grid.wgsl"

const FRONT_BINS = 4096u;
const MAX_PROBES = 8u;

struct FieldGrid {
    origin: vec3<f32>,
    cell: f32,
    nodes: vec3<u32>,
    node_count: u32,
}

struct TankMotion {
    tilt: f32,
    shake: f32,
    angular_frequency: f32,
    phase_per_tick: f32,
}

struct Constants {
    grid: Grid,
    field_grid: FieldGrid,
    motion: TankMotion,
    probes: array<vec4<f32>, MAX_PROBES>,
    tank_size: vec3<f32>,
    particle_count: u32,
    gravity: vec3<f32>,
    sound_speed: f32,
    boundary_min: vec3<f32>,
    boundary_count: u32,
    boundary_max: vec3<f32>,
    probe_count: u32,
    smoothing_length: f32,
    inverse_support: f32,
    softening: f32,
    artificial_viscosity: f32,
    density_diffusion: f32,
    gradient_scale: f32,
    wall_margin: f32,
    front_layer_height: f32,
    front_rank: u32,
    steps_per_sample: u32,
    water_depth: f32,
    spacing: f32,
    min_compression: f32,
}

struct BodyForces {
    gravity: vec3<f32>,
    angular_velocity: f32,
    hydrostatic_gradient: vec3<f32>,
    angular_acceleration: f32,
}

// 64-bit counts are (low word, high word).
struct DeviceClock {
    body_forces: BodyForces,
    step: vec2<u32>,
    ticks: vec2<u32>,
    phase: u32,
    dt: f32,
    running: u32,
    first_boundary_cell: u32,
}

fn velocity_of(packed_velocity: vec4<u32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(packed_velocity.xyz);
}

// Replaces the velocity and keeps the id.
fn with_velocity(packed_velocity: vec4<u32>, velocity: vec3<f32>) -> vec4<u32> {
    return vec4(bitcast<vec3<u32>>(velocity), packed_velocity.w);
}
