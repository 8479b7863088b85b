// Pressure, sound and warmth. `sims/planets/material.rs` is the twin, and documents them.

#include "planets/types.wgsl"

const NUDGE: f32 = 0.01;

struct Warmth {
    temperature: f32,
    phase: u32,
}

fn pressure_of(material: Material, density: f32, energy: f32) -> f32 {
    let compression = density / material.rest_density;
    let strain = compression - 1.0;
    let damped = material.thermal.y / (max(energy, 0.0) / (material.reference_energy * compression * compression) + 1.0);
    let elastic = dot(material.moduli, vec2(strain, max(strain, 0.0) * strain));
    var pressure = (material.thermal.x + damped) * density * energy + elastic;
    let incipient = material.vaporising.x;
    if strain < 0.0 && energy > incipient {
        let expansion = 1.0 / compression - 1.0;
        let cohesion = damped * density * energy + material.moduli.x * strain * exp(-material.decays.y * expansion);
        let of_vapour = material.thermal.x * density * energy + cohesion * exp(-material.decays.x * expansion * expansion);
        pressure += (of_vapour - pressure) * min((energy - incipient) / (material.vaporising.y - incipient), 1.0);
    }
    return max(pressure, 0.0);
}

fn sound_speed_of(material: Material, density: f32, energy: f32, pressure: f32) -> f32 {
    let nudged = pressure_of(material, density * (1.0 + NUDGE), energy + NUDGE * pressure / density);
    return sqrt(max((nudged - pressure) / (NUDGE * density), material.moduli.x / material.rest_density));
}

fn cold_entry(index: u32) -> f32 {
    return constants.cold[index / 4u][index % 4u];
}

fn done_by(transition: Transition, heat: f32, latent_heat: f32, capacity: f32) -> f32 {
    return saturate((heat - capacity * transition.start) / (capacity * transition.width + latent_heat));
}

fn warmth_of(layer: u32, density: f32, energy: f32) -> Warmth {
    let material = constants.materials[layer];
    let place = max(1.0 - material.rest_density / density, 0.0) * f32(COLD_ENTRIES);
    let below = min(u32(place), COLD_ENTRIES - 2u);
    let entry = layer * COLD_ENTRIES + below;
    let heat = max(energy - mix(cold_entry(entry), cold_entry(entry + 1u), place - f32(below)), 0.0);

    let to_melt = material.melting.latent_heat;
    let to_boil = material.boiling.latent_heat * max(1.0 - density / material.rest_density, 0.0);
    let melted = done_by(material.melting, heat, to_melt, material.heat_capacity);
    let boiled = done_by(material.boiling, heat - to_melt, to_boil, material.heat_capacity);
    let temperature = (heat - melted * to_melt - boiled * to_boil) / material.heat_capacity;
    return Warmth(temperature, u32(melted > 0.5) + u32(boiled > 0.5 && to_boil > 0.0));
}
