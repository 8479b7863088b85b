// Computes each particle's speed, pressure and density, which the view can colour by.

#include "water/pass.wgsl"

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> velocities: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> speed: array<f32>;
@group(0) @binding(6) var<storage, read_write> pressure: array<f32>;
@group(0) @binding(7) var<storage, read_write> density: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= water_slots() {
        return;
    }
    let compression = positions[particle].w;
    speed[particle] = length(velocity_of(velocities[particle]));
    pressure[particle] = constants.rest_density * constants.sound_speed * constants.sound_speed * compression;
    density[particle] = constants.rest_density * (1.0 + compression);
}
