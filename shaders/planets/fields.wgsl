// Where each particle is drawn and how large, and its value in each field.

#include "planets/material.wgsl"
#include "planets/pass.wgsl"

@group(0) @binding(2) var<storage, read> particles: array<Particle>;
@group(0) @binding(3) var<storage, read_write> drawn: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> densities: array<f32>;
@group(0) @binding(5) var<storage, read_write> temperatures: array<f32>;
@group(0) @binding(6) var<storage, read_write> pressures: array<f32>;
@group(0) @binding(7) var<storage, read_write> speeds: array<f32>;
@group(0) @binding(8) var<storage, read_write> layers: array<f32>;
@group(0) @binding(9) var<storage, read_write> phases: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let number = item_index(thread);
    if number >= constants.count {
        return;
    }
    let particle = particles[number];
    let is_hidden = all(particle.position - clock.centre > constants.cut_corner);
    let size = select(particle.reach / constants.usual_reach, 0.0, is_hidden);
    drawn[number] = vec4(particle.position - constants.follows * clock.centre, size);

    let warmth = warmth_of(particle.layer, particle.density, particle.energy);
    let pressure = pressure_of(constants.materials[particle.layer], particle.density, particle.energy);
    let speed = distance(particle.velocity, constants.follows * clock.velocity);
    let shown = vec4(particle.density, warmth.temperature, pressure, speed) * constants.field_units;
    densities[number] = shown.x;
    temperatures[number] = shown.y;
    pressures[number] = shown.z;
    speeds[number] = shown.w;
    layers[number] = f32(particle.layer);
    phases[number] = f32(warmth.phase);
}
