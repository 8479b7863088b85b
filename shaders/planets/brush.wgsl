// Heats or pushes the matter along the pointer's ray. `sims/planets/tools.rs` does the same on the CPU.

#include "planets/material.wgsl"
#include "planets/pass.wgsl"

struct Brush {
    origin: vec3<f32>,
    radius: f32,
    direction: vec3<f32>,
    drag: f32,
    velocity: vec3<f32>,
    temperature_rise: f32,
}

@group(0) @binding(2) var<uniform> brush: Brush;
@group(0) @binding(3) var<storage, read_write> particles: array<Particle>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= constants.count {
        return;
    }
    let particle = particles[index];
    let from_origin = particle.position - constants.follows_body * clock.body_centre - brush.origin;
    let offset = from_origin - dot(from_origin, brush.direction) * brush.direction;
    let falloff = max(1.0 - dot(offset, offset) / (brush.radius * brush.radius), 0.0);

    let temperature = thermal_state_of(particle.layer, particle.density, particle.energy).temperature;
    let max_rise = max(constants.max_brush_temperature - temperature, 0.0);
    let rise = min(falloff * brush.temperature_rise, max_rise);
    particles[index].energy += constants.materials[particle.layer].heat_capacity * rise;

    let slip = brush.velocity + constants.follows_body * clock.body_velocity - particle.velocity;
    particles[index].velocity += brush.drag * falloff * slip;
}
