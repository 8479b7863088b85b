// Makes the last particles a thrown body. It comes placed relative to the main one, if the view follows that.

#include "planets/pass.wgsl"

@group(0) @binding(2) var<storage, read> missile: array<Particle>;
@group(0) @binding(3) var<storage, read_write> particles: array<Particle>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index < arrayLength(&missile) {
        var particle = missile[index];
        particle.position += constants.follows * clock.centre;
        particle.velocity += constants.follows * clock.velocity;
        particles[constants.count - arrayLength(&missile) + index] = particle;
    }
}
