// A mesh with no field on it, in glazed clay.

#include "view/mesh.wgsl"

const CLAY_COLOUR = vec3(0.80, 0.66, 0.48);

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
}

@vertex
fn vertex(@location(0) index: u32, @location(1) normal: vec4<f32>) -> Fragment {
    let position = to_view(vertex_position(index));
    return Fragment(to_clip(position), position, direction_to_view(normal.xyz));
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    let normal = normalize(select(-in.normal, in.normal, is_front));
    return vec4(lit(CLAY_COLOUR, 0.0, normal, normalize(-in.position)), 1.0);
}
