// A point as a sphere: a square that faces the camera, with a sphere's normal and depth in each pixel.

#include "view/corners.wgsl"
#include "view/object.wgsl"

// What has flown beyond the far plane is drawn just in front of it.
const MAX_DEPTH = 0.999999;

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> values: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) centre_and_radius: vec4<f32>,
    @location(2) @interpolate(flat, either) level: f32,
}

struct Output {
    @location(0) colour: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

fn clamp_depth(clip: vec4<f32>) -> vec4<f32> {
    return vec4(clip.xy, min(clip.z, MAX_DEPTH * clip.w), clip.w);
}

// Vertex number `index` of the spheres' squares, for a sphere whose `centre` is in view space.
fn sphere_corner(index: u32, centre: vec3<f32>, radius: f32) -> Fragment {
    let corner = quad_corner(index);
    let pixel = clamp_depth(to_clip(centre + vec3(radius * corner, 0.0)));
    return Fragment(pixel, corner, vec4(centre, radius), level_of(values[value_index(index / QUAD_VERTICES)]));
}

fn sphere_normal(in: Fragment) -> vec3<f32> {
    return vec3(in.corner, sqrt(saturate(1.0 - dot(in.corner, in.corner))));
}

fn sphere_depth(in: Fragment) -> f32 {
    let surface = clamp_depth(to_clip(in.centre_and_radius.xyz + in.centre_and_radius.w * sphere_normal(in)));
    return surface.z / surface.w;
}
