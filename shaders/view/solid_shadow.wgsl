// Marks a mesh's outline in the shadow map.

#include "view/mesh.wgsl"
#include "view/shadow.wgsl"

@vertex
fn vertex(@location(0) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(shadow_map_position(to_world(vertex_position(index))), 0.0, 1.0);
}

@fragment
fn fragment() -> @location(0) vec4<f32> {
    return vec4(0.0, 0.5, 0.0, 0.0);
}
