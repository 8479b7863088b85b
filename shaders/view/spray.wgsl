// Each sparse particle as a few fine, bright droplets. Drawn as part of the surface it would look like a bead.
#include "view/drops.wgsl"

const DROPLETS = 3;
// In spacings.
const PUFF_RADIUS = 2.3;
// In puff radii.
const LARGEST_DROPLET = 0.14;
const GOLDEN_ANGLE = 2.39996;
const SPRAY = vec3(0.62, 0.82, 0.98);

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) opacity: f32,
    @location(2) @interpolate(flat, either) turn: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let drop = drops[index / QUAD_VERTICES];
    let corner = quad_corner(index);
    let centre = to_view(drop.xyz);
    let opacity = (1.0 - body_share(drop)) * mix(0.3, 0.9, airborne_share(drop));
    let radius = select(0.0, PUFF_RADIUS * view.spacing, opacity > 0.02);
    // Particles have no lasting order, so the pattern follows the position.
    let turn = dot(drop.xyz, vec3(1.7, 1.3, 2.1)) / view.spacing;
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, opacity, turn);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let pixel = fwidth(in.corner.x);
    var cover = 0.0;
    for (var droplet = 0; droplet < DROPLETS; droplet++) {
        let outwards = (f32(droplet) + 0.5 + 0.5 * sin(0.6 * in.turn)) / f32(DROPLETS);
        let angle = in.turn + GOLDEN_ANGLE * f32(droplet);
        let radius = LARGEST_DROPLET * (1.0 - 0.7 * sqrt(outwards));
        let gap = distance(in.corner, 0.9 * sqrt(outwards) * vec2(cos(angle), sin(angle)));
        cover += saturate((radius - gap) / pixel + 0.5) * min(radius / pixel, 1.0);
    }
    return in.opacity * min(cover, 1.0) * vec4(SPRAY, 1.0);
}
