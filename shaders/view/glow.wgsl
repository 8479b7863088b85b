// Points as small beads of light in the field's colours. One that flashes swells, and gets a halo.

#include "view/network.wgsl"

// A light at the top of its flash is this many times wider than one at rest.
const SWELL = 4.5;
// A smaller light is drawn this wide and fainter, so that it does not flicker between pixels.
const MIN_RADIUS_PIXELS = 1.2;
// The brightness of a light at rest in a radiant field, in its category's colour, and where nothing flashes.
const RADIANT_BRIGHTNESS = 2.0;
const TINTED_BRIGHTNESS = 0.3;
const PLAIN_BRIGHTNESS = 1.0;
const FLASH_BRIGHTNESS = 3.0;
// A light in its category's colour flashes this far towards white.
const WHITENING = 0.2;

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) colour: vec4<f32>,
    @location(2) @interpolate(flat, either) flare: f32,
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
    let opacity = depth_cue(centre) * wanted_radius * wanted_radius / (radius * radius);

    let rest = mix(mix(PLAIN_BRIGHTNESS, TINTED_BRIGHTNESS, view.flashes), RADIANT_BRIGHTNESS, view.radiance);
    let brightness = mix(1.0, mix(rest, FLASH_BRIGHTNESS, flare), view.lighting);
    let tint = mix(colour_at(level), vec3(1.0), WHITENING * flare * (1.0 - view.radiance) * view.lighting);
    let colour = opacity * vec4(tint * brightness, 1.0);
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, colour, flare);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let inside = saturate(1.0 - dot(in.corner, in.corner));
    let bead = smoothstep(0.0, 0.7, inside);
    let core = pow(inside, 12.0);
    let halo = vec4(vec3(0.06 * inside * inside * inside), 0.0);
    return in.colour * mix(vec4(bead), core + halo, sqrt(in.flare));
}
