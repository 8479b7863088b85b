// Lights a cloud, which has no normals, by the slope of its depth over a few points' width. Outlines darken too.
#include "view/common.wgsl"
#include "view/corners.wgsl"

const TAPS = 12;
// In radii of a point.
const REACH = 3.5;
// A steeper step in depth than this is an outline.
const STEEPEST = 2.5;
const TURN = 6.283185;

@group(0) @binding(2) var depths: texture_2d<f32>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(screen_corner(index), 0.0, 1.0);
}

fn depth_at(pixel: vec2<f32>) -> f32 {
    return textureLoad(depths, vec2<u32>(clamp(pixel, vec2(0.0), view.pixels - 1.0)), 0).r;
}

fn distance_of(depth: f32) -> f32 {
    return view.clip_from_view[3].z / (depth + view.clip_from_view[2].z);
}

@fragment
fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    if depth_at(pixel.xy) == 1.0 {
        return vec4(0.0);
    }
    let own = distance_of(depth_at(pixel.xy));
    let pixels = max(REACH * view.point_radius / pixel_size(own), 3.0);
    var slope = vec2(0.0);
    var hidden = 0.0;
    for (var tap = 0; tap < TAPS; tap++) {
        let angle = TURN * f32(tap) / f32(TAPS);
        let direction = vec2(cos(angle), sin(angle));
        let rise = (distance_of(depth_at(pixel.xy + pixels * direction)) - own) / (pixels * pixel_size(own));
        slope += clamp(rise, -STEEPEST, STEEPEST) * direction * 2.0 / f32(TAPS);
        hidden += f32(rise < -2.0 * STEEPEST) / f32(TAPS);
    }
    let normal = normalize(vec3(slope.x, -slope.y, 1.0));
    let key = saturate(0.2 + 0.8 * dot(normal, KEY_LIGHT));
    let light = saturate(0.2 + 0.9 * key * key + 0.15 * saturate(dot(normal, FILL_LIGHT))) * (1.0 - 0.7 * hidden);
    return vec4(0.0, 0.0, 0.0, 1.0 - light);
}
