// Points as equal, lit spheres. Each is a square that faces the camera, with a sphere's normal and depth in each pixel.

#include "view/corners.wgsl"
#include "view/light.wgsl"
#include "view/object.wgsl"

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> values: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) centre: vec3<f32>,
    @location(2) @interpolate(flat, either) colour_and_shine: vec4<f32>,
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
    let level = level_of(values[value_index(point)]);
    let pixel = clamp_depth(to_clip(centre + vec3(point_radius() * corner, 0.0)));
    return Fragment(pixel, corner, centre, vec4(colour_at(level), shine_at(level)));
}

@fragment
fn fragment(in: Fragment) -> Output {
    let off_centre = dot(in.corner, in.corner);
    if off_centre > 1.0 {
        discard;
    }
    let normal = vec3(in.corner, sqrt(saturate(1.0 - off_centre)));
    let position = in.centre + point_radius() * normal;
    let clip = clamp_depth(to_clip(position));
    return Output(vec4(shade(in.colour_and_shine.rgb, in.colour_and_shine.a, position, normal), 1.0), clip.z / clip.w);
}
