// The first SPH sum over neighbours: the density, the next support radius, the grad-h term and Balsara's switch.
// `sims/planets/density.rs` does the same on the CPU, and documents the constants and the sums.

#include "numerics/wendland.wgsl"
#include "planets/neighbours.wgsl"

const IS_SYMMETRIC = false;
const KERNEL_SCALE: f32 = 3.3422537;
const MAX_SUPPORT_CORRECTION: f32 = 0.2;
const MIN_OMEGA: f32 = 0.2;
const BALSARA_FLOOR: f32 = 2e-4;

@group(0) @binding(7) var<storage, read_write> force_inputs: array<ForceInputs>;

struct DensitySums {
    shape: f32,
    moment: f32,
    divergence: f32,
    curl: vec3<f32>,
}

var<private> velocity: vec3<f32>;
var<private> inverse_support: f32;
var<private> sums: DensitySums;

fn visit(other: u32, offset: vec3<f32>, distance_squared: f32) {
    let relative_velocity = velocity - velocities[other].xyz;
    let one_minus_q = max(1.0 - sqrt(distance_squared) * inverse_support, 0.0);
    let falloff = one_minus_q * one_minus_q * one_minus_q;
    sums.shape += kernel_shape(one_minus_q);
    sums.moment += falloff * distance_squared;
    sums.divergence += falloff * dot(relative_velocity, offset);
    sums.curl += falloff * cross(relative_velocity, offset);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if is_idle(index) {
        return;
    }
    let support_radius = positions[index].w;
    velocity = velocities[index].xyz;
    inverse_support = 1.0 / support_radius;
    visit_neighbours(index);

    let inverse_square = inverse_support * inverse_support;
    let scale = constants.particle_mass * KERNEL_SCALE * inverse_square * inverse_support;
    let density = scale * sums.shape;
    let gradient_scale = STEEPNESS * scale * inverse_square;

    // One step of Newton's method brings the sum of shapes towards its target.
    let derivative = STEEPNESS * sums.moment * inverse_square;
    let correction = (1.0 / WEIGHT_SCALE - sums.shape) / max(derivative, EPSILON);
    let next_support = support_radius * (1.0 + clamp(correction, -MAX_SUPPORT_CORRECTION, MAX_SUPPORT_CORRECTION));
    let is_capped = next_support >= constants.max_support;
    let omega = select(max(derivative / (3.0 * sums.shape), MIN_OMEGA), 1.0, is_capped);

    let rate_scale = gradient_scale / (omega * density);
    let divergence = rate_scale * sums.divergence;
    let original_index = order[index].value;
    particles[original_index].support_radius = min(next_support, constants.max_support);
    particles[original_index].density = density;
    particles[original_index].divergence = divergence;

    let layer = particles[original_index].layer;
    let material = constants.materials[layer];
    let energy = velocities[index].w;
    let pressure = pressure_of(material, density, energy);
    let sound_speed = sound_speed_of(material, density, energy, pressure);
    let curl_and_floor = rate_scale * length(sums.curl) + BALSARA_FLOOR * sound_speed * inverse_support + EPSILON;
    force_inputs[index] = ForceInputs(
        inverse_support,
        gradient_scale,
        pressure / (omega * density * density),
        density,
        sound_speed,
        abs(divergence) / (abs(divergence) + curl_and_floor),
        thermal_state_of(layer, density, energy).temperature,
        material.resistivity,
    );
}
