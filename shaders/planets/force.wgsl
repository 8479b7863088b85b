// Pressure, viscosity and conduction; then gravity, radiation and the closing kick.
// `sims/planets/force.rs` is the twin, and documents it.

#include "planets/neighbours.wgsl"

const IS_MUTUAL = true;
const COURANT: f32 = 0.2;
const FORCE_LIMIT: f32 = 0.15;
const CONDUCTION_LIMIT: f32 = 0.4;
const RADIATION_LIMIT: f32 = 0.1;
const COVERED: f32 = 2.55;
const EXPOSED: f32 = 2.25;

@group(0) @binding(7) var<storage, read> matter: array<Matter>;
@group(0) @binding(8) var<storage, read> pulls: array<vec4<f32>>;

struct Gathered {
    acceleration: vec3<f32>,
    work: f32,
    outflow: f32,
    conductance: f32,
    cover: f32,
    fastest_signal: f32,
}

var<private> velocity: vec3<f32>;
var<private> own: Matter;
var<private> sums: Gathered;

fn visit(index: u32, offset: vec3<f32>, square: f32) {
    let other = matter[index];
    let inverse_distance = inverseSqrt(square + TINY);
    let nearness = max(1.0 - square * inverse_distance * vec2(own.inverse_reach, other.inverse_reach), vec2(0.0));
    let gradients = nearness * nearness * nearness * vec2(own.slope, other.slope);
    let both = gradients.x + gradients.y;

    let separation = dot(velocity - motions[index].xyz, offset);
    let approach = min(separation * inverse_distance, 0.0);
    let signal = own.sound_speed + other.sound_speed - 4.0 * approach;
    let switched = -0.25 * constants.viscosity * (own.shock + other.shock);
    let viscous = switched * signal * approach * both / (own.density + other.density);
    let parts = vec2(own.stress, other.stress) * gradients + 0.5 * viscous;
    sums.acceleration += (parts.x + parts.y) * offset;
    sums.work -= parts.x * separation;
    sums.fastest_signal = max(sums.fastest_signal, signal);

    let volume = 1.0 / other.density;
    let link = 2.0 * both * volume / (own.resistivity + other.resistivity);
    sums.cover += gradients.x * square * volume;
    sums.outflow += link * (own.temperature - other.temperature);
    sums.conductance += link;
}

// The heat that a particle loses to the sky.
fn radiated(exposure: f32, capacity: f32) -> f32 {
    let both = vec2(own.temperature, constants.sky_temperature);
    let emission = constants.radiation * exposure * (both.x + both.y) * dot(both, both);
    let limit = RADIATION_LIMIT * capacity / constants.longest_step;
    return min(emission / (own.inverse_reach * own.inverse_reach), limit) * (both.x - both.y);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if is_idle(index) {
        return;
    }
    velocity = motions[index].xyz;
    own = matter[index];
    visit_neighbours(index);

    let number = order[index].value;
    var particle = particles[number];
    let capacity = constants.materials[particle.layer].heat_capacity;
    let pull = constants.gravity * constants.mass * pulls[index];
    let conducting = constants.conduction / own.density;
    particle.acceleration = constants.mobility * (sums.acceleration + pull.xyz);
    particle.potential = pull.w + constants.gravity * constants.mass / constants.softening;
    particle.exposure = saturate((COVERED - sums.cover) / (COVERED - EXPOSED));
    particle.heating = sums.work - conducting * sums.outflow - radiated(particle.exposure, capacity);
    let by_sound = sums.fastest_signal * own.inverse_reach / COURANT;
    let by_force = sqrt(length(particle.acceleration) * own.inverse_reach) / FORCE_LIMIT;
    particle.urgency = max(max(by_sound, by_force), conducting * sums.conductance / (CONDUCTION_LIMIT * capacity));
    particle.velocity += 0.5 * clock.dt * particle.acceleration;
    particle.energy += 0.5 * clock.dt * particle.heating;
    particles[number] = particle;
}
