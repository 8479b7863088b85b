// Each workgroup's sums over its particles.

#include "planets/material.wgsl"
#include "planets/pass.wgsl"
#include "planets/sums.wgsl"

const MAIN_BODY_RADIUS: f32 = 2.0;

@group(0) @binding(2) var<storage, read> particles: array<Particle>;
@group(0) @binding(3) var<storage, read_write> partial_sums: array<Sums>;

fn sums_of(particle: Particle) -> Sums {
    let offset = particle.position - clock.body_centre;
    let weight = max(1.0 - dot(offset, offset) / (MAIN_BODY_RADIUS * MAIN_BODY_RADIUS), 0.0);
    return Sums(
        vec3(0.5 * dot(particle.velocity, particle.velocity), particle.energy, 0.5 * particle.potential),
        particle.inverse_dt,
        cross(particle.position, particle.velocity),
        particle.exposure,
        weight * offset,
        weight,
        weight * particle.velocity,
        particle.exposure * thermal_state_of(particle.layer, particle.density, particle.energy).temperature,
    );
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    var own = Sums();
    if !is_idle(index) {
        own = sums_of(particles[index]);
    }
    let total = group_total(thread.lane, own);
    if thread.lane == 0u && !is_idle(index) {
        partial_sums[group_index(thread)] = total;
    }
}
