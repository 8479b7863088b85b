// The pressure at each vertex of the obstacles' meshes, from the nearest boundary particles.

#include "water/pass.wgsl"

struct SkinVertex {
    particles: vec4<u32>,
    weights: vec4<f32>,
}

@group(0) @binding(3) var<uniform> vertex_count: u32;
@group(0) @binding(4) var<storage, read> vertices: array<SkinVertex>;
@group(0) @binding(5) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> pressures: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= vertex_count {
        return;
    }
    let near = constants.capacity + vertices[index].particles;
    let compressions = vec4(positions[near.x].w, positions[near.y].w, positions[near.z].w, positions[near.w].w);
    let bulk_modulus = constants.rest_density * constants.sound_speed * constants.sound_speed;
    pressures[index] = bulk_modulus * dot(compressions, vertices[index].weights);
}
