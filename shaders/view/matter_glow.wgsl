// The light round matter: a halo for each point that is high in a radiant field, and a haze where it is thin gas.

#include "view/sphere_impostor.wgsl"

// In the point's own radii.
const HALO_RADIUS = 3.0;
// How far the halo is moved towards the eye, in the point's own radii.
const LIFT = 1.2;
// A larger point is drawn at this size.
const MAX_SIZE = 4.0;
const BRIGHTNESS = 0.1;
const HAZE = 0.02;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let point = positions[index / QUAD_VERTICES];
    let radius = min(point.w, MAX_SIZE) * point_radius() * view.lighting;
    // A halo lies in front of its own sphere, so that only a body's outer points show one.
    let centre = to_view(point.xyz);
    return sphere_corner(index, centre - LIFT * radius * normalize(centre), HALO_RADIUS * radius);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let size = max(in.centre_and_radius.w / (HALO_RADIUS * point_radius()), 1.0);
    let strength = BRIGHTNESS * view.radiance * in.level * in.level / size + HAZE * (size - 1.0) / MAX_SIZE;
    let inside = saturate(1.0 - dot(in.corner, in.corner));
    return vec4(colour_at(in.level) * strength * inside * inside * inside, 0.0);
}
