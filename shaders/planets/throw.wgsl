// Copies a projectile into the last particles. It comes in the coordinates of the view, which may follow the main body.

#include "planets/pass.wgsl"

@group(0) @binding(2) var<uniform> projectile_size: u32;
@group(0) @binding(3) var<storage, read> projectile: array<Particle>;
@group(0) @binding(4) var<storage, read_write> particles: array<Particle>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index < projectile_size {
        var particle = projectile[index];
        particle.position += constants.follows_body * clock.body_centre;
        particle.velocity += constants.follows_body * clock.body_velocity;
        particles[constants.count - projectile_size + index] = particle;
    }
}
