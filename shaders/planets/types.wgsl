// The structs that the host shares. Their Rust twins in `sims/planets/` document the members.

const LAYERS = 3u;
const COLD_ENTRIES = 64u;
const BLOWN_UP: f32 = 1e6;

struct Transition {
    start: f32,
    width: f32,
    latent_heat: f32,
    padding: f32,
}

struct Material {
    melting: Transition,
    boiling: Transition,
    thermal: vec2<f32>,
    moduli: vec2<f32>,
    decays: vec2<f32>,
    vaporising: vec2<f32>,
    rest_density: f32,
    reference_energy: f32,
    heat_capacity: f32,
    resistivity: f32,
}

struct Constants {
    materials: array<Material, LAYERS>,
    cold: array<vec4<f32>, LAYERS * COLD_ENTRIES / 4u>,
    field_units: vec4<f32>,
    cut_corner: vec3<f32>,
    follows: f32,
    count: u32,
    capacity: u32,
    first_leaf: u32,
    mass: f32,
    usual_reach: f32,
    largest_reach: f32,
    softening: f32,
    longest_step: f32,
    gravity: f32,
    viscosity: f32,
    conduction: f32,
    radiation: f32,
    sky_temperature: f32,
    hottest: f32,
    mobility: f32,
    padding: f32,
}

struct Clock {
    step: vec2<u32>,
    ticks: vec2<u32>,
    centre: vec3<f32>,
    dt: f32,
    velocity: vec3<f32>,
    urgency: f32,
}

struct Particle {
    position: vec3<f32>,
    reach: f32,
    velocity: vec3<f32>,
    energy: f32,
    acceleration: vec3<f32>,
    heating: f32,
    density: f32,
    potential: f32,
    divergence: f32,
    urgency: f32,
    exposure: f32,
    layer: u32,
    padding: vec2<u32>,
}

struct Matter {
    inverse_reach: f32,
    slope: f32,
    stress: f32,
    density: f32,
    sound_speed: f32,
    shock: f32,
    temperature: f32,
    resistivity: f32,
}

@group(0) @binding(0) var<uniform> constants: Constants;
