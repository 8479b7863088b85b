// Each point that is not part of a body, as a soft puff of gas. It glows, and hides a little of what is behind it.

#include "view/corners.wgsl"
#include "view/matter_points.wgsl"

// In distances to the point's neighbours.
const PUFF_RADIUS = 2.0;
// A thinner point is drawn at this size.
const MAX_SIZE = 5.0;
// How much of the light a point at the typical density takes at its centre. A larger puff spreads the same matter.
const OPACITY = 0.7;
// The sunlight that cold dust scatters.
const DUST_COLOUR = vec3(0.05, 0.035, 0.04);

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) colour: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) vertex_index: u32) -> Fragment {
    let index = vertex_index / QUAD_VERTICES;
    let point = points[index];
    let gas = (1.0 - body_fraction(point)) * f32(!all(point.xyz > matter.cut_corner));
    let size = min(point.w, MAX_SIZE);
    let radius = select(0.0, PUFF_RADIUS * size * matter.spacing, gas > 0.02);

    let values = values_of_point(index);
    let colour = select(legend_colour(values), DUST_COLOUR + glow(values), is_natural());
    let opacity = gas * min(OPACITY / (size * size * size), 1.0);
    let corner = quad_corner(vertex_index);
    let pixel = clamp_depth(to_clip(to_view(point.xyz) + vec3(radius * corner, 0.0)));
    return Fragment(pixel, corner, opacity * vec4(colour, select(1.0, 0.25, is_natural())));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let inside = saturate(1.0 - dot(in.corner, in.corner));
    return in.colour * inside * inside * inside;
}
