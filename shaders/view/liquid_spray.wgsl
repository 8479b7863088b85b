// Each sparse particle as a few fine, bright droplets. Drawn as part of the surface it would look like a bead.

#include "view/liquid_particles.wgsl"

const DROPLETS = 3;
// The radius of the puff of droplets that stands for one particle, in spacings.
const PUFF_RADIUS = 2.3;
// In puff radii.
const MAX_DROPLET_RADIUS = 0.14;
// A fainter puff is not drawn.
const MIN_OPACITY = 0.02;
const GOLDEN_ANGLE = 2.39996;
const SPRAY_COLOUR = vec3(0.62, 0.82, 0.98);
const HONEY_DROP_COLOUR = vec3(0.7, 0.3, 0.01);

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) opacity: f32,
    @location(2) @interpolate(flat, either) rotation: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let particle = particles[index / QUAD_VERTICES];
    let corner = quad_corner(index);
    let centre = to_view(particle.position);
    let opacity = (1.0 - body_fraction(particle)) * mix(0.3, 0.9, airborne_fraction(particle));
    let radius = select(0.0, PUFF_RADIUS * object.spacing, opacity > MIN_OPACITY);
    // Particles have no lasting order, so the pattern follows the position.
    let rotation = dot(particle.position, vec3(1.7, 1.3, 2.1)) / object.spacing;
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, opacity, rotation);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let pixel_width = fwidth(in.corner.x);
    var coverage = 0.0;
    for (var droplet = 0; droplet < DROPLETS; droplet++) {
        let outwards = (f32(droplet) + 0.5 + 0.5 * sin(0.6 * in.rotation)) / f32(DROPLETS);
        let angle = in.rotation + GOLDEN_ANGLE * f32(droplet);
        let radius = MAX_DROPLET_RADIUS * (1.0 - 0.7 * sqrt(outwards));
        let gap = distance(in.corner, 0.9 * sqrt(outwards) * vec2(cos(angle), sin(angle)));
        coverage += saturate((radius - gap) / pixel_width + 0.5) * min(radius / pixel_width, 1.0);
    }
    return in.opacity * min(coverage, 1.0) * vec4(mix(SPRAY_COLOUR, HONEY_DROP_COLOUR, object.honey), 1.0);
}
