// Lays out in sorted order what neighbours read of each other, with velocity and energy predicted for the step's end.

#include "numerics/entry.wgsl"
#include "planets/pass.wgsl"

@group(0) @binding(2) var<storage, read> particles: array<Particle>;
@group(0) @binding(3) var<storage, read> order: array<SortEntry>;
// Sorted. Each has the support radius in `w`.
@group(0) @binding(4) var<storage, read_write> positions: array<vec4<f32>>;
// Sorted. Each has the internal energy in `w`.
@group(0) @binding(5) var<storage, read_write> velocities: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if is_idle(index) {
        return;
    }
    let particle = particles[order[index].value];
    positions[index] = vec4(particle.position, particle.support_radius);
    let rates = vec4(particle.acceleration, particle.energy_rate);
    velocities[index] = vec4(particle.velocity, particle.energy) + 0.5 * clock.dt * rates;
}
