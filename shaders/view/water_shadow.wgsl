// Adds each particle's volume to the shadow map, as a soft disc.

#include "view/corners.wgsl"
#include "view/shadow.wgsl"

// A disc is at least this share of the map wide, so that it covers a few texels.
const SMALLEST_DISC = 0.005;

@group(0) @binding(2) var<storage, read> positions: array<vec4<f32>>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) peak: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let corner = quad_corner(index);
    let centre = (view.world_from_frame * vec4(positions[index / QUAD_VERTICES].xyz, 1.0)).xyz;
    let radii = max(vec2(1.4 * view.spacing), SMALLEST_DISC * shadow_extent());
    let place = shadow_place(centre) + 2.0 * corner * radii / shadow_extent();
    return Fragment(vec4(place, 0.0, 1.0), corner, disc_peak(radii));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return vec4(in.peak * saturate(1.0 - dot(in.corner, in.corner)), 0.0, 0.0, 0.0);
}
