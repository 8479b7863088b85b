// Points as lit spheres: a square that faces the camera, with a sphere's normal and depth in each pixel.

#include "view/common.wgsl"
#include "view/corners.wgsl"

@group(0) @binding(2) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> values: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) centre_and_level: vec4<f32>,
}

struct Output {
    @location(0) colour: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let point = index / QUAD_VERTICES;
    let corner = quad_corner(index);
    let centre = to_view(positions[point].xyz);
    return Fragment(to_clip(centre + vec3(view.point_radius * corner, 0.0)), corner, vec4(centre, level_of(values[point])));
}

@fragment
fn fragment(in: Fragment) -> Output {
    let height_squared = 1.0 - dot(in.corner, in.corner);
    if height_squared < 0.0 {
        discard;
    }
    let normal = vec3(in.corner, sqrt(height_squared));
    let surface = to_clip(in.centre_and_level.xyz + view.point_radius * normal);
    return Output(vec4(shade(in.centre_and_level.w, normal, vec3(0.0, 0.0, 1.0)), 1.0), surface.z / surface.w);
}
