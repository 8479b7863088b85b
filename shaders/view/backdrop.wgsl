// The stage: a dark or light gradient, and a floor with a grid and a soft shadow that fades into it.

#include "view/corners.wgsl"
#include "view/shadow_lookup.wgsl"

const CENTRE_COLOUR = vec3(0.0125, 0.0175, 0.031);
const EDGE_COLOUR = vec3(0.003, 0.0042, 0.008);
const FLOOR_COLOUR = vec3(0.034, 0.045, 0.068);
const GRID_COLOUR = vec3(0.016, 0.022, 0.034);
const DAY_CENTRE_COLOUR = vec3(0.86, 0.89, 0.94);
const DAY_EDGE_COLOUR = vec3(0.62, 0.68, 0.78);
const DAY_FLOOR_COLOUR = vec3(0.72, 0.76, 0.83);
const DAY_GRID_COLOUR = vec3(-0.16, -0.15, -0.13);
// Grid squares along the bounds' longest side.
const GRID_SQUARES = 8.0;
// The fraction of the light that the floor loses under the centre of the bounds.
const CONTACT_SHADOW = 0.65;
const DITHER_AMPLITUDE = 0.0007;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) screen: vec2<f32>,
    @location(1) direction: vec3<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let screen = screen_corner(index);
    let in_view = vec3(screen / vec2(view.clip_from_view[0].x, view.clip_from_view[1].y), -1.0);
    return Fragment(vec4(screen, 1.0, 1.0), screen, (view.world_from_view * vec4(in_view, 0.0)).xyz);
}

// Interleaved gradient noise (Jimenez 2014), from -0.5 to 0.5.
fn dither(pixel: vec2<f32>) -> f32 {
    return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715)))) - 0.5;
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let size = view.bounds_max - view.bounds_min;
    let longest_side = max(size.x, max(size.y, size.z));

    // Where the pixel's ray meets the floor.
    let eye = view.world_from_view[3].xyz;
    let height = eye.y - (view.bounds_min.y - view.floor_drop);
    let ground = eye.xz + in.direction.xz * height / max(-in.direction.y, 1e-4);
    let from_centre = ground - 0.5 * (view.bounds_min.xz + view.bounds_max.xz);

    let squares = from_centre * GRID_SQUARES / longest_side;
    let pixels_to_line = abs(fract(squares + 0.5) - 0.5) / (fwidth(squares) * view.pixels_per_point);
    let line = saturate(1.0 - min(pixels_to_line.x, pixels_to_line.y));
    let from_shadow_centre = from_centre / (0.5 * size.xz + 0.05 * longest_side);
    let shadow = CONTACT_SHADOW * exp(-1.2 * dot(from_shadow_centre, from_shadow_centre));
    let albedo = mix(FLOOR_COLOUR + line * GRID_COLOUR, DAY_FLOOR_COLOUR + line * DAY_GRID_COLOUR, view.daylight);
    let floor_colour = albedo * (1.0 - shadow) * light_at(vec3(ground.x, eye.y - height, ground.y));

    let is_floor_visible = view.floor_drop >= 0.0 && height > 0.0 && in.direction.y < 0.0;
    let coverage = select(0.0, 1.0 - smoothstep(0.3, 1.15, length(from_centre) / longest_side), is_floor_visible);

    let centre = mix(CENTRE_COLOUR, DAY_CENTRE_COLOUR, view.daylight);
    let edge = mix(EDGE_COLOUR, DAY_EDGE_COLOUR, view.daylight);
    let sky = mix(centre, edge, smoothstep(0.0, 1.5, length(in.screen - vec2(0.0, 0.15))));
    // Without dithering, a dark gradient shows bands in eight bits.
    return vec4(mix(sky, floor_colour, coverage) + DITHER_AMPLITUDE * dither(in.pixel.xy), 1.0);
}
