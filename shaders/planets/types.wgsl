// The structs that the shaders share with the host. The Rust structs of the same names, in `sims/planets/`, document
// the members.

const LAYER_COUNT = 3u;
const COLD_CURVE_SIZE = 64u;
const BLOW_UP_INVERSE_DT: f32 = 1e6;

struct PhaseTransition {
    start: f32,
    width: f32,
    latent_heat: f32,
    padding: f32,
}

struct Material {
    melting: PhaseTransition,
    boiling: PhaseTransition,
    thermal_coefficients: vec2<f32>,
    moduli: vec2<f32>,
    decay_rates: vec2<f32>,
    vaporisation_energies: vec2<f32>,
    rest_density: f32,
    reference_energy: f32,
    heat_capacity: f32,
    resistivity: f32,
}

struct Constants {
    materials: array<Material, LAYER_COUNT>,
    cold_curves: array<vec4<f32>, LAYER_COUNT * COLD_CURVE_SIZE / 4u>,
    field_units: vec4<f32>,
    cut_corner: vec3<f32>,
    follows_body: f32,
    count: u32,
    capacity: u32,
    first_leaf: u32,
    particle_mass: f32,
    typical_support: f32,
    max_support: f32,
    softening: f32,
    max_dt: f32,
    gravity: f32,
    viscosity_alpha: f32,
    conduction_scale: f32,
    radiation_scale: f32,
    sky_temperature: f32,
    max_brush_temperature: f32,
    mobility: f32,
    padding: f32,
}

struct Clock {
    step: vec2<u32>,
    ticks: vec2<u32>,
    body_centre: vec3<f32>,
    dt: f32,
    body_velocity: vec3<f32>,
    max_inverse_dt: f32,
}

struct Particle {
    position: vec3<f32>,
    support_radius: f32,
    velocity: vec3<f32>,
    energy: f32,
    acceleration: vec3<f32>,
    energy_rate: f32,
    density: f32,
    potential: f32,
    divergence: f32,
    inverse_dt: f32,
    exposure: f32,
    layer: u32,
    padding: vec2<u32>,
}

struct ForceInputs {
    inverse_support: f32,
    gradient_scale: f32,
    pressure_term: f32,
    density: f32,
    sound_speed: f32,
    balsara: f32,
    temperature: f32,
    resistivity: f32,
}

@group(0) @binding(0) var<uniform> constants: Constants;
