// Points as lights that add up. A radiant field makes its high values swell and flare.

#include "view/common.wgsl"
#include "view/corners.wgsl"

// A light at the top of a radiant field is this many times wider than one at rest.
const SWELL = 5.5;
// A smaller light is drawn this wide and dimmer, so that it does not flicker between pixels.
const SMALLEST_PIXELS = 1.2;
const REST_BRIGHTNESS = 3.6;
const PLAIN_BRIGHTNESS = 0.7;

@group(0) @binding(2) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> values: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) colour_and_flare: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let point = index / QUAD_VERTICES;
    let corner = quad_corner(index);
    let centre = to_view(positions[point].xyz);
    let level = level_of(values[point]);
    let flare = level * view.radiance;

    let wanted_radius = view.point_radius * mix(1.0, SWELL, flare);
    let radius = max(wanted_radius, SMALLEST_PIXELS * pixel_size(-centre.z));
    let spread = wanted_radius / radius;

    // Dimming the far side gives the cloud its depth.
    let middle = to_view(0.5 * (view.bounds_min + view.bounds_max));
    let nearness = saturate(0.45 + 3.0 * (centre.z - middle.z) / distance(view.bounds_min, view.bounds_max));
    let brightness = mix(PLAIN_BRIGHTNESS, mix(REST_BRIGHTNESS, 1.6, sqrt(level)), view.radiance);
    let colour = colour_at(level) * mix(1.0, brightness * mix(0.04, 1.0, nearness * nearness), view.lighting) * spread * spread;
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, vec4(colour, flare));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let inside = saturate(1.0 - dot(in.corner, in.corner));
    let disc = smoothstep(0.0, 0.7, inside);
    let star = 0.12 * inside * inside + pow(inside, 10.0);
    return vec4(saturate(in.colour_and_flare.rgb * mix(disc, star, sqrt(in.colour_and_flare.a))), 0.0);
}
