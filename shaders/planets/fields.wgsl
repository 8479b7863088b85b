// Where each particle is drawn and how large, and its value in each field.

#include "planets/material.wgsl"
#include "planets/pass.wgsl"

@group(0) @binding(2) var<storage, read> particles: array<Particle>;
@group(0) @binding(3) var<storage, read_write> drawn_points: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> densities: array<f32>;
@group(0) @binding(5) var<storage, read_write> temperatures: array<f32>;
@group(0) @binding(6) var<storage, read_write> pressures: array<f32>;
@group(0) @binding(7) var<storage, read_write> speeds: array<f32>;
@group(0) @binding(8) var<storage, read_write> layers: array<f32>;
@group(0) @binding(9) var<storage, read_write> phases: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= constants.count {
        return;
    }
    let particle = particles[index];
    let size = particle.support_radius / constants.typical_support;
    drawn_points[index] = vec4(particle.position - constants.follows_body * clock.body_centre, size);

    let thermal_state = thermal_state_of(particle.layer, particle.density, particle.energy);
    let pressure = pressure_of(constants.materials[particle.layer], particle.density, particle.energy);
    let speed = distance(particle.velocity, constants.follows_body * clock.body_velocity);
    let shown = vec4(particle.density, thermal_state.temperature, pressure, speed) * constants.field_units;
    densities[index] = shown.x;
    temperatures[index] = shown.y;
    pressures[index] = shown.z;
    speeds[index] = shown.w;
    layers[index] = f32(particle.layer);
    phases[index] = f32(thermal_state.phase);
}
