// A mesh's vertices. Its vertex buffers hold an index and a normal for each corner of each triangle.

#include "view/object.wgsl"

@group(0) @binding(3) var<storage, read> coordinates: array<f32>;

fn vertex_position(index: u32) -> vec3<f32> {
    return vec3(coordinates[3u * index], coordinates[3u * index + 1u], coordinates[3u * index + 2u]);
}
