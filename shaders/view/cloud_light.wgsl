// Lights points that have no normals as one surface, by darkening what has been drawn.
//
// A pixel's normal comes from the slope of the depth buffer over a ring a few points wide. A pixel that lies far behind
// part of its ring is darkened further, which draws outlines.

#include "view/corners.wgsl"
#include "view/object.wgsl"

const TAPS = 12;
// In radii of a point.
const RING_RADIUS = 3.5;
const MIN_RING_PIXELS = 3.0;
// A steeper step in depth than this is an outline.
const MAX_SLOPE = 2.5;
const TAU = 6.283185;

@group(0) @binding(3) var depths: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(screen_corner(index), 0.0, 1.0);
}

fn depth_at(pixel: vec2<f32>) -> f32 {
    return textureLoad(depths, vec2<u32>(clamp(pixel, vec2(0.0), view.pixels - 1.0)), 0).r;
}

// The distance along the view that a value of the depth buffer stands for.
fn distance_of(depth: f32) -> f32 {
    return view.clip_from_view[3].z / (depth + view.clip_from_view[2].z);
}

@fragment
fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    if depth_at(pixel.xy) == 1.0 {
        return vec4(0.0);
    }

    let own_distance = distance_of(depth_at(pixel.xy));
    let ring_pixels = max(RING_RADIUS * point_radius() / pixel_size(own_distance), MIN_RING_PIXELS);
    var slope = vec2(0.0);
    var occlusion = 0.0;
    for (var tap = 0; tap < TAPS; tap++) {
        let angle = TAU * f32(tap) / f32(TAPS);
        let direction = vec2(cos(angle), sin(angle));
        let tap_distance = distance_of(depth_at(pixel.xy + ring_pixels * direction));
        let rise = (tap_distance - own_distance) / (ring_pixels * pixel_size(own_distance));
        slope += clamp(rise, -MAX_SLOPE, MAX_SLOPE) * direction * 2.0 / f32(TAPS);
        occlusion += f32(rise < -2.0 * MAX_SLOPE) / f32(TAPS);
    }

    let normal = normalize(vec3(slope.x, -slope.y, 1.0));
    let key = saturate(0.2 + 0.8 * dot(normal, KEY_LIGHT));
    let light = saturate(0.2 + 0.9 * key * key + 0.15 * saturate(dot(normal, FILL_LIGHT))) * (1.0 - 0.7 * occlusion);
    return vec4(0.0, 0.0, 0.0, 1.0 - light);
}
