// Points as lights that add up. One that flashes swells and flares.

#include "view/corners.wgsl"
#include "view/object.wgsl"

// A light at the top of its flash is this many times wider than one at rest.
const SWELL = 5.5;
// A smaller light is drawn this wide and dimmer, so that it does not flicker between pixels.
const MIN_RADIUS_PIXELS = 1.2;
// The brightness of a light at rest in a radiant field.
const RADIANT_BRIGHTNESS = 3.6;
// The brightness of a light that does not flash.
const PLAIN_BRIGHTNESS = 0.7;
// A light in its category's colour rests this dim, and flashes this far towards white.
const TINTED_BRIGHTNESS = 0.3;
const WHITENING = 0.25;
const FLASH_BRIGHTNESS = 1.6;

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> values: array<f32>;
@group(0) @binding(5) var<storage, read> flashes: array<f32>;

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
    let level = level_of(values[value_index(point)]);
    let flare = mix(flashes[value_index(point)], level, view.radiance) * view.flashes;

    let wanted_radius = point_radius() * mix(1.0, SWELL, flare);
    let radius = max(wanted_radius, MIN_RADIUS_PIXELS * pixel_size(-centre.z));
    let radius_ratio = wanted_radius / radius;

    // Dimming the far side gives the cloud its depth.
    let middle = (view.view_from_frame * vec4(0.5 * (view.bounds_min + view.bounds_max), 1.0)).xyz;
    let nearness = saturate(0.45 + 3.0 * (centre.z - middle.z) / distance(view.bounds_min, view.bounds_max));
    let rest = mix(mix(PLAIN_BRIGHTNESS, TINTED_BRIGHTNESS, view.flashes), RADIANT_BRIGHTNESS, view.radiance);
    let brightness = mix(rest, FLASH_BRIGHTNESS, sqrt(flare)) * mix(0.1, 1.0, nearness * nearness);
    let tint = mix(colour_at(level), vec3(1.0), WHITENING * flare * (1.0 - view.radiance));
    let colour = tint * mix(1.0, brightness, view.lighting) * radius_ratio * radius_ratio;
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, vec4(colour, flare));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let inside = saturate(1.0 - dot(in.corner, in.corner));
    let disc = smoothstep(0.0, 0.7, inside);
    let star = 0.12 * inside * inside + pow(inside, 10.0);
    return vec4(saturate(in.colour_and_flare.rgb * mix(disc, star, sqrt(in.colour_and_flare.a))), 0.0);
}
