// A mesh coloured by a field at its vertices, lit from whichever side faces the camera.

#include "view/common.wgsl"
#include "view/mesh.wgsl"

@group(0) @binding(3) var<storage, read> values: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) value: f32,
}

@vertex
fn vertex(@location(0) index: u32, @location(1) normal: vec4<f32>) -> Fragment {
    let position = to_view(vertex_position(index));
    return Fragment(to_clip(position), position, (view.view_from_frame * vec4(normal.xyz, 0.0)).xyz, values[index]);
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    let normal = normalize(select(-in.normal, in.normal, is_front));
    return vec4(shade(level_of(in.value), normal, normalize(-in.position)), 1.0);
}
