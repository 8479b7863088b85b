// The distance along the view to the nearest of the liquid's spheres. Spray is left out.

#include "view/liquid_particles.wgsl"

// In spacings: enough to close the gaps between particles.
const SPHERE_RADIUS = 1.0;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) centre_and_radius: vec4<f32>,
}

struct Output {
    @location(0) distance_bits: u32,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let particle = particles[index / QUAD_VERTICES];
    let corner = quad_corner(index);
    let centre = to_view(particle.position);
    let radius = SPHERE_RADIUS * object.spacing * body_fraction(particle);
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, vec4(centre, radius));
}

@fragment
fn fragment(in: Fragment) -> Output {
    let height_squared = 1.0 - dot(in.corner, in.corner);
    if height_squared < 0.0 {
        discard;
    }
    let point = in.centre_and_radius.xyz + in.centre_and_radius.w * vec3(in.corner, sqrt(height_squared));
    let clip = to_clip(point);
    return Output(bitcast<u32>(-point.z), clip.z / clip.w);
}
