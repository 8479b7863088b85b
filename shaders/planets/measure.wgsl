// Each workgroup's sums over its particles.

#include "planets/material.wgsl"
#include "planets/pass.wgsl"
#include "planets/sums.wgsl"

const BODY_RADIUS: f32 = 2.0;

@group(0) @binding(2) var<storage, read> particles: array<Particle>;
@group(0) @binding(3) var<storage, read_write> partial_sums: array<Sums>;

fn sums_of(particle: Particle) -> Sums {
    let offset = particle.position - clock.centre;
    let weight = max(1.0 - dot(offset, offset) / (BODY_RADIUS * BODY_RADIUS), 0.0);
    return Sums(
        vec3(0.5 * dot(particle.velocity, particle.velocity), particle.energy, 0.5 * particle.potential),
        particle.urgency,
        cross(particle.position, particle.velocity),
        particle.exposure,
        weight * offset,
        weight,
        weight * particle.velocity,
        particle.exposure * warmth_of(particle.layer, particle.density, particle.energy).temperature,
    );
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let number = item_index(thread);
    var own = Sums();
    if !is_idle(number) {
        own = sums_of(particles[number]);
    }
    let total = group_total(thread.lane, own);
    if thread.lane == 0u && !is_idle(number) {
        partial_sums[group_index(thread)] = total;
    }
}
