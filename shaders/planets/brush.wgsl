// Heats or pushes the matter along the pointer's ray. `sims/planets/tools.rs` is the twin.

#include "planets/material.wgsl"
#include "planets/pass.wgsl"

struct Brush {
    origin: vec3<f32>,
    radius: f32,
    direction: vec3<f32>,
    grip: f32,
    velocity: vec3<f32>,
    warming: f32,
}

@group(0) @binding(2) var<uniform> brush: Brush;
@group(0) @binding(3) var<storage, read_write> particles: array<Particle>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let number = item_index(thread);
    if number >= constants.count {
        return;
    }
    let particle = particles[number];
    let from_origin = particle.position - constants.follows * clock.centre - brush.origin;
    let offset = from_origin - dot(from_origin, brush.direction) * brush.direction;
    let nearness = max(1.0 - dot(offset, offset) / (brush.radius * brush.radius), 0.0);
    let room = max(constants.hottest - warmth_of(particle.layer, particle.density, particle.energy).temperature, 0.0);
    let slip = brush.velocity + constants.follows * clock.velocity - particle.velocity;
    particles[number].energy += constants.materials[particle.layer].heat_capacity * min(nearness * brush.warming, room);
    particles[number].velocity += brush.grip * nearness * slip;
}
