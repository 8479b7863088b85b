// Density, the next reach, and what the forces need. `sims/planets/density.rs` is the twin, and documents it.

#include "numerics/wendland.wgsl"
#include "planets/neighbours.wgsl"

const IS_MUTUAL = false;
const KERNEL_SCALE: f32 = 3.3422537;
const MOST_CORRECTION: f32 = 0.2;
const LEAST_OMEGA: f32 = 0.2;
const STILLNESS: f32 = 2e-4;

@group(0) @binding(7) var<storage, read_write> matter: array<Matter>;

struct Gathered {
    shape: f32,
    spread: f32,
    separation: f32,
    turning: vec3<f32>,
}

var<private> velocity: vec3<f32>;
var<private> inverse_reach: f32;
var<private> sums: Gathered;

fn visit(other: u32, offset: vec3<f32>, square: f32) {
    let relative = velocity - motions[other].xyz;
    let nearness = max(1.0 - sqrt(square) * inverse_reach, 0.0);
    let falloff = nearness * nearness * nearness;
    sums.shape += kernel_shape(nearness);
    sums.spread += falloff * square;
    sums.separation += falloff * dot(relative, offset);
    sums.turning += falloff * cross(relative, offset);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if is_idle(index) {
        return;
    }
    let reach = places[index].w;
    velocity = motions[index].xyz;
    inverse_reach = 1.0 / reach;
    visit_neighbours(index);

    let inverse_square = inverse_reach * inverse_reach;
    let scale = constants.mass * KERNEL_SCALE * inverse_square * inverse_reach;
    let density = scale * sums.shape;
    let slope = STEEPNESS * scale * inverse_square;
    let growth = STEEPNESS * sums.spread * inverse_square;
    let correction = (1.0 / WEIGHT_SCALE - sums.shape) / max(growth, TINY);
    let wanted = reach * (1.0 + clamp(correction, -MOST_CORRECTION, MOST_CORRECTION));
    let omega = select(max(growth / (3.0 * sums.shape), LEAST_OMEGA), 1.0, wanted >= constants.largest_reach);
    let rate = slope / (omega * density);
    let divergence = rate * sums.separation;
    let number = order[index].value;
    particles[number].reach = min(wanted, constants.largest_reach);
    particles[number].density = density;
    particles[number].divergence = divergence;

    let layer = particles[number].layer;
    let material = constants.materials[layer];
    let energy = motions[index].w;
    let pressure = pressure_of(material, density, energy);
    let sound_speed = sound_speed_of(material, density, energy, pressure);
    let other_motion = rate * length(sums.turning) + STILLNESS * sound_speed * inverse_reach + TINY;
    matter[index] = Matter(
        inverse_reach,
        slope,
        pressure / (omega * density * density),
        density,
        sound_speed,
        abs(divergence) / (abs(divergence) + other_motion),
        warmth_of(layer, density, energy).temperature,
        material.resistivity,
    );
}
