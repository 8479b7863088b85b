// Lights points that have no normals as one surface, by darkening what has been drawn.
//
// A pixel's normal comes from the slope of the depth buffer over a ring a few points wide. A pixel that lies far behind
// part of its ring is darkened further, which draws outlines.

#include "view/field_light.wgsl"
#include "view/full_screen.wgsl"
#include "view/object.wgsl"

const TAPS = 12;
// In radii of a point.
const RING_RADIUS = 3.5;
const MIN_RING_PIXELS = 3.0;
// A steeper step in depth than this is an outline.
const MAX_SLOPE = 2.5;

@group(0) @binding(3) var depths: texture_2d<f32>;

fn depth_at(pixel: vec2<f32>) -> f32 {
    return textureLoad(depths, vec2<u32>(clamp(pixel, vec2(0.0), view.pixels - 1.0)), 0).r;
}

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    let pixel = in.pixel;
    if depth_at(pixel.xy) == 1.0 {
        return vec4(0.0);
    }

    let own_distance = distance_of(depth_at(pixel.xy));
    let ring_pixels = max(RING_RADIUS * point_radius() / pixel_size(own_distance), MIN_RING_PIXELS);
    var slope = vec2(0.0);
    var occlusion = 0.0;
    for (var tap = 0; tap < TAPS; tap++) {
        let angle = 2.0 * PI * f32(tap) / f32(TAPS);
        let direction = vec2(cos(angle), sin(angle));
        let tap_distance = distance_of(depth_at(pixel.xy + ring_pixels * direction));
        let rise = (tap_distance - own_distance) / (ring_pixels * pixel_size(own_distance));
        slope += clamp(rise, -MAX_SLOPE, MAX_SLOPE) * direction * 2.0 / f32(TAPS);
        occlusion += f32(rise < -2.0 * MAX_SLOPE) / f32(TAPS);
    }

    let normal = direction_in_world(normalize(vec3(slope.x, -slope.y, 1.0)));
    let light = saturate(0.95 * field_brightness(normal, view.world_from_view[2].xyz, 1.0)) * (1.0 - 0.7 * occlusion);
    return vec4(0.0, 0.0, 0.0, 1.0 - light);
}
