// The structs that water's passes share with `sims/water/`, where the Rust structs of the same names document them.
//
// A particle is two vectors. Its packed position is (position, compression). Its packed velocity is (velocity, id),
// kept as integers so that no id is ever flushed as a denormal float. A boundary particle has its weight in place of
// an id.

#include "numerics/grid.wgsl"

const FRONT_BINS = 4096u;
const MAX_OPENINGS = 16u;
// The layers of an inlet's buffer.
const LAYERS = 5u;
const TAU = 6.283185307;
const PHASES_PER_CYCLE = 4294967296.0;
// Each coordinate of a particle that is not in use.
const NOWHERE: f32 = -1e6;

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

struct WaveMaker {
    rest: f32,
    amplitude: f32,
    angular_frequency: f32,
    phase_per_tick: f32,
    ramp_seconds: f32,
    beach_start: f32,
    beach_damping: f32,
    padding: u32,
}

struct InletBuffer {
    layer_step: vec3<f32>,
    layers_per_second: f32,
    low: vec3<f32>,
    sites: u32,
    high: vec3<f32>,
    first_site: u32,
    layers_per_metre: vec3<f32>,
    first_particle: u32,
}

struct OutletBox {
    low: vec3<f32>,
    level: f32,
    high: vec3<f32>,
    spill_height: f32,
    normal: vec3<f32>,
    end: f32,
    velocity: vec3<f32>,
}

struct Constants {
    grid: Grid,
    field_grid: FieldGrid,
    motion: TankMotion,
    waves: WaveMaker,
    inlets: array<InletBuffer, MAX_OPENINGS>,
    outlets: array<OutletBox, MAX_OPENINGS>,
    tank_size: vec3<f32>,
    capacity: u32,
    gravity: vec3<f32>,
    sound_speed: f32,
    boundary_count: u32,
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
    rest_density: f32,
    viscosity: f32,
    is_no_slip: u32,
    max_step: f32,
    min_wall_pressure: f32,
    budget: u32,
    first_released_id: u32,
    inlet_sites: u32,
    outlet_count: u32,
    body_count: u32,
    first_moving: u32,
    first_inlet: u32,
    has_owners: u32,
    step_fraction: f32,
    fall_height: f32,
    given_speed: f32,
    weight_scale: f32,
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
    is_anchoring: u32,
    list_travel: f32,
    list_steps: u32,
    wave_phase: u32,
    piston_anchor: f32,
    listed_piston: f32,
    piston_x: f32,
    piston_velocity: f32,
    particle_count: u32,
    step_ticks: u32,
    end_time: f32,
}

struct ArrayLayout {
    first_boundary_cell: u32,
    first_boundary_member: u32,
    scan_blocks: u32,
    list_columns: u32,
    @align(16) list_rows: u32,
}

fn velocity_of(packed_velocity: vec4<u32>) -> vec3<f32> {
    return bitcast<vec3<f32>>(packed_velocity.xyz);
}

// Replaces the velocity and keeps the id.
fn with_velocity(packed_velocity: vec4<u32>, velocity: vec3<f32>) -> vec4<u32> {
    return vec4(bitcast<vec3<u32>>(velocity), packed_velocity.w);
}

fn phase_after(phase: u32, ticks: u32, phase_per_tick: f32) -> u32 {
    return phase + u32(f32(ticks) * phase_per_tick + 0.5);
}

// The phase as an angle from -pi to pi.
fn phase_to_radians(phase: u32) -> f32 {
    return f32(bitcast<i32>(phase)) * (TAU / PHASES_PER_CYCLE);
}

// All of a float's bits but its sign. As integers they order as the magnitudes do, with NaN on top.
fn magnitude_bits(value: f32) -> u32 {
    return bitcast<u32>(value) & 0x7fffffffu;
}
