// The second SPH sum over neighbours: pressure, viscosity and conduction; then gravity, radiation and the second kick.
// `sims/planets/force.rs` does the same on the CPU, and documents the constants and the sums.

#include "planets/neighbours.wgsl"

const IS_SYMMETRIC = true;
const COURANT: f32 = 0.2;
const FORCE_LIMIT: f32 = 0.15;
const CONDUCTION_LIMIT: f32 = 0.4;
const RADIATION_LIMIT: f32 = 0.1;
const COVERED_DIVERGENCE: f32 = 2.55;
const EXPOSED_DIVERGENCE: f32 = 2.25;

@group(0) @binding(7) var<storage, read> force_inputs: array<ForceInputs>;
@group(0) @binding(8) var<storage, read> gravity_fields: array<vec4<f32>>;

struct ForceSums {
    acceleration: vec3<f32>,
    work: f32,
    heat_outflow: f32,
    conductance: f32,
    position_divergence: f32,
    max_signal_speed: f32,
}

var<private> velocity: vec3<f32>;
var<private> own: ForceInputs;
var<private> sums: ForceSums;

fn visit(index: u32, offset: vec3<f32>, distance_squared: f32) {
    let other = force_inputs[index];
    let inverse_distance = inverseSqrt(distance_squared + EPSILON);
    // In each pair, `x` is for this particle's kernel, and `y` for the other's.
    let q = distance_squared * inverse_distance * vec2(own.inverse_support, other.inverse_support);
    let one_minus_q = max(1.0 - q, vec2(0.0));
    let gradients = one_minus_q * one_minus_q * one_minus_q * vec2(own.gradient_scale, other.gradient_scale);
    let gradient_sum = gradients.x + gradients.y;

    // Monaghan's signal-speed viscosity (1997), times the mean gradient and the mean of Balsara's switch.
    let velocity_dot_offset = dot(velocity - velocities[index].xyz, offset);
    let approach = min(velocity_dot_offset * inverse_distance, 0.0);
    let signal_speed = own.sound_speed + other.sound_speed - 4.0 * approach;
    let strength = -0.25 * constants.viscosity_alpha * (own.balsara + other.balsara);
    let viscous = strength * signal_speed * approach * gradient_sum / (own.density + other.density);
    let terms = vec2(own.pressure_term, other.pressure_term) * gradients + 0.5 * viscous;
    sums.acceleration += (terms.x + terms.y) * offset;
    sums.work -= terms.x * velocity_dot_offset;
    sums.max_signal_speed = max(sums.max_signal_speed, signal_speed);

    let specific_volume = 1.0 / other.density;
    let pair_conductance = 2.0 * gradient_sum * specific_volume / (own.resistivity + other.resistivity);
    sums.position_divergence += gradients.x * distance_squared * specific_volume;
    sums.heat_outflow += pair_conductance * (own.temperature - other.temperature);
    sums.conductance += pair_conductance;
}

// The rate at which a particle loses energy to the sky. T^4 - T_sky^4 is factored, so that the coefficient of
// T - T_sky can be limited.
fn radiative_cooling(exposure: f32, heat_capacity: f32) -> f32 {
    let temperatures = vec2(own.temperature, constants.sky_temperature);
    let sum = temperatures.x + temperatures.y;
    let emission = constants.radiation_scale * exposure * sum * dot(temperatures, temperatures);
    let max_coefficient = RADIATION_LIMIT * heat_capacity / constants.max_dt;
    let coefficient = min(emission / (own.inverse_support * own.inverse_support), max_coefficient);
    return coefficient * (temperatures.x - temperatures.y);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if is_idle(index) {
        return;
    }
    velocity = velocities[index].xyz;
    own = force_inputs[index];
    visit_neighbours(index);

    let original_index = order[index].value;
    var particle = particles[original_index];
    let heat_capacity = constants.materials[particle.layer].heat_capacity;
    let gravity = constants.gravity * constants.particle_mass * gravity_fields[index];
    let conduction = constants.conduction_scale / own.density;
    particle.acceleration = constants.mobility * (sums.acceleration + gravity.xyz);
    particle.potential = gravity.w + constants.gravity * constants.particle_mass / constants.softening;
    let exposure = (COVERED_DIVERGENCE - sums.position_divergence) / (COVERED_DIVERGENCE - EXPOSED_DIVERGENCE);
    particle.exposure = saturate(exposure);
    let heating = sums.work - conduction * sums.heat_outflow;
    particle.energy_rate = heating - radiative_cooling(particle.exposure, heat_capacity);

    let by_signal = sums.max_signal_speed * own.inverse_support / COURANT;
    let by_force = sqrt(length(particle.acceleration) * own.inverse_support) / FORCE_LIMIT;
    let by_conduction = conduction * sums.conductance / (CONDUCTION_LIMIT * heat_capacity);
    particle.inverse_dt = max(max(by_signal, by_force), by_conduction);

    particle.velocity += 0.5 * clock.dt * particle.acceleration;
    particle.energy += 0.5 * clock.dt * particle.energy_rate;
    particles[original_index] = particle;
}
