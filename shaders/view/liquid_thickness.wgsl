// Adds up the liquid in front of the solids along each ray: its thickness in red, and that of its foam in green.

#include "view/liquid_disc.wgsl"
#include "view/liquid_particles.wgsl"

// In spacings.
const DISC_RADIUS = 1.5;
// In pixels of the scene. This pass draws into half as many each way.
const MIN_RADIUS_PIXELS = 3.0;
// In m/s².
const GRAVITY = 9.81;

@group(0) @binding(4) var<storage, read> speeds: array<f32>;
@group(0) @binding(5) var solid_depth: texture_2d<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    // The thickness of liquid and of foam at the disc's centre.
    @location(1) @interpolate(flat, either) peaks: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let particle_index = index / QUAD_VERTICES;
    let particle = particles[particle_index];
    let corner = quad_corner(index);
    let centre = to_view(particle.position);
    let radius = max(DISC_RADIUS * object.spacing, MIN_RADIUS_PIXELS * pixel_size(-centre.z));

    // Fast, sparse liquid off the floor is taken to have air in it.
    let size = view.bounds_max - view.bounds_min;
    let is_fast = smoothstep(0.1, 0.6, speeds[value_index(particle_index)] / sqrt(GRAVITY * size.y));
    let foam = is_fast * airborne_fraction(particle) * (1.0 - smoothstep(5.0, 10.0, particle.local_count));
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, disc_peak(vec2(radius)) * vec2(1.0, foam));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let pixel = min(2u * vec2<u32>(in.pixel.xy), textureDimensions(solid_depth) - 1u);
    let is_in_front = in.pixel.z <= textureLoad(solid_depth, pixel, 0).r;
    return vec4(in.peaks * saturate(1.0 - dot(in.corner, in.corner)) * f32(is_in_front), 0.0, 0.0);
}
