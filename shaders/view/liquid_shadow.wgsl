// Adds each particle's volume to the shadow map, as a soft disc.

#include "view/corners.wgsl"
#include "view/liquid_disc.wgsl"
#include "view/shadow.wgsl"

// In spacings.
const DISC_RADIUS = 1.4;
// As a fraction of the map's extent, so that a disc covers a few texels.
const MIN_DISC_RADIUS = 0.005;

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) peak: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let corner = quad_corner(index);
    let centre = to_world(positions[index / QUAD_VERTICES].xyz);
    let radii = max(vec2(DISC_RADIUS * object.spacing), MIN_DISC_RADIUS * shadow_extent());
    let position = shadow_map_position(centre) + 2.0 * corner * radii / shadow_extent();
    return Fragment(vec4(position, 0.0, 1.0), corner, disc_peak(radii));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return vec4(in.peak * saturate(1.0 - dot(in.corner, in.corner)), 0.0, 0.0, 0.0);
}
