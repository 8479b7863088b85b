// Computes each particle's speed, pressure and density, which the view can colour by.

#include "water/pass.wgsl"

const REST_DENSITY: f32 = 1000.0;

@group(0) @binding(2) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> velocities: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> speed: array<f32>;
@group(0) @binding(5) var<storage, read_write> pressure: array<f32>;
@group(0) @binding(6) var<storage, read_write> density: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= constants.particle_count {
        return;
    }
    let compression = positions[particle].w;
    speed[particle] = length(velocity_of(velocities[particle]));
    pressure[particle] = REST_DENSITY * constants.sound_speed * constants.sound_speed * compression;
    density[particle] = REST_DENSITY * (1.0 + compression);
}
