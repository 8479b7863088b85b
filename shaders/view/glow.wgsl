// Points as lights that add up. One that flashes swells and flares.

#include "view/common.wgsl"
#include "view/corners.wgsl"

// A light at the top of its flash is this many times wider than one at rest.
const SWELL = 5.5;
// A smaller light is drawn this wide and dimmer, so that it does not flicker between pixels.
const SMALLEST_PIXELS = 1.2;
const REST_BRIGHTNESS = 3.6;
const PLAIN_BRIGHTNESS = 0.7;
// A light in its category's colour rests this dim, and flashes this far towards white.
const TINTED_BRIGHTNESS = 0.3;
const WHITENING = 0.25;

@group(0) @binding(2) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> values: array<f32>;
@group(0) @binding(4) var<storage, read> flashes: array<f32>;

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
    let flare = mix(flashes[point], level, view.radiance) * view.flashes;

    let wanted_radius = view.point_radius * mix(1.0, SWELL, flare);
    let radius = max(wanted_radius, SMALLEST_PIXELS * pixel_size(-centre.z));
    let spread = wanted_radius / radius;

    // Dimming the far side gives the cloud its depth.
    let middle = to_view(0.5 * (view.bounds_min + view.bounds_max));
    let nearness = saturate(0.45 + 3.0 * (centre.z - middle.z) / distance(view.bounds_min, view.bounds_max));
    let rest = mix(mix(PLAIN_BRIGHTNESS, TINTED_BRIGHTNESS, view.flashes), REST_BRIGHTNESS, view.radiance);
    let brightness = mix(rest, 1.6, sqrt(flare)) * mix(0.1, 1.0, nearness * nearness);
    let tint = mix(colour_at(level), vec3(1.0), WHITENING * flare * (1.0 - view.radiance));
    let colour = tint * mix(1.0, brightness, view.lighting) * spread * spread;
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, vec4(colour, flare));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let inside = saturate(1.0 - dot(in.corner, in.corner));
    let disc = smoothstep(0.0, 0.7, inside);
    let star = 0.12 * inside * inside + pow(inside, 10.0);
    return vec4(saturate(in.colour_and_flare.rgb * mix(disc, star, sqrt(in.colour_and_flare.a))), 0.0);
}
