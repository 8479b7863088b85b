// The equation of state: Tillotson's pressure, the speed of sound, the temperature and the phase.
// `sims/planets/material.rs` does the same on the CPU, and documents them.

#include "planets/types.wgsl"

const SOUND_SPEED_COMPRESSION: f32 = 0.01;

struct ThermalState {
    temperature: f32,
    phase: u32,
}

fn pressure_of(material: Material, density: f32, energy: f32) -> f32 {
    let a = material.thermal_coefficients.x;
    let b = material.thermal_coefficients.y;
    let compression = density / material.rest_density;
    let strain = compression - 1.0;
    let damped = b / (max(energy, 0.0) / (material.reference_energy * compression * compression) + 1.0);
    let elastic = dot(material.moduli, vec2(strain, max(strain, 0.0) * strain));
    var pressure = (a + damped) * density * energy + elastic;

    // Hot, expanded matter blends into vapour.
    let incipient = material.vaporisation_energies.x;
    if strain < 0.0 && energy > incipient {
        let complete = material.vaporisation_energies.y;
        let alpha = material.decay_rates.x;
        let beta = material.decay_rates.y;
        let expansion = 1.0 / compression - 1.0;
        let cohesion = damped * density * energy + material.moduli.x * strain * exp(-beta * expansion);
        let vapour_pressure = a * density * energy + cohesion * exp(-alpha * expansion * expansion);
        pressure += (vapour_pressure - pressure) * min((energy - incipient) / (complete - incipient), 1.0);
    }
    return max(pressure, 0.0);
}

fn sound_speed_of(material: Material, density: f32, energy: f32, pressure: f32) -> f32 {
    let compressed_density = density * (1.0 + SOUND_SPEED_COMPRESSION);
    let compressed_energy = energy + SOUND_SPEED_COMPRESSION * pressure / density;
    let pressure_rise = pressure_of(material, compressed_density, compressed_energy) - pressure;
    return sqrt(max(pressure_rise / (SOUND_SPEED_COMPRESSION * density), material.moduli.x / material.rest_density));
}

// One entry of the layers' cold curves, which lie end to end, four entries to a vector.
fn cold_entry(index: u32) -> f32 {
    return constants.cold_curves[index / 4u][index % 4u];
}

// The fraction of the matter that has changed phase once it holds `heat`, if the change takes `latent_heat`.
fn fraction_for_heat(transition: PhaseTransition, heat: f32, latent_heat: f32, heat_capacity: f32) -> f32 {
    return saturate((heat - heat_capacity * transition.start) / (heat_capacity * transition.width + latent_heat));
}

fn thermal_state_of(layer: u32, density: f32, energy: f32) -> ThermalState {
    let material = constants.materials[layer];
    let position = max(1.0 - material.rest_density / density, 0.0) * f32(COLD_CURVE_SIZE);
    let below = min(u32(position), COLD_CURVE_SIZE - 2u);
    let entry = layer * COLD_CURVE_SIZE + below;
    let heat = max(energy - mix(cold_entry(entry), cold_entry(entry + 1u), position - f32(below)), 0.0);

    let melting_heat = material.melting.latent_heat;
    let boiling_heat = material.boiling.latent_heat * max(1.0 - density / material.rest_density, 0.0);
    let melted = fraction_for_heat(material.melting, heat, melting_heat, material.heat_capacity);
    let boiled = fraction_for_heat(material.boiling, heat - melting_heat, boiling_heat, material.heat_capacity);
    let temperature = (heat - melted * melting_heat - boiled * boiling_heat) / material.heat_capacity;
    return ThermalState(temperature, u32(melted > 0.5) + u32(boiled > 0.5 && boiling_heat > 0.0));
}
