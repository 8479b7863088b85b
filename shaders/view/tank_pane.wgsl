// The tank's panes on one side, and the glass that they are made of. The including file defines `SIDE`.

#include "view/sky.wgsl"
#include "view/tank_box.wgsl"

const GLASS_COLOUR = vec3(0.17, 0.38, 0.58);
const GLASS_REFLECTANCE = 0.05;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) point: vec3<f32>,
    @location(1) @interpolate(flat, either) normal: vec3<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let point = pane_corner(index, SIDE);
    return Fragment(clamp_depth(to_clip(to_view(point))), point, face_normal(index / QUAD_VERTICES));
}

// A wall of glass at `in`, with premultiplied alpha. It is a little frosted towards its foot, and has
// broad streaks of light.
fn glass(in: Fragment) -> vec4<f32> {
    let position = to_view(in.point);
    let cosine = abs(dot(direction_to_view(in.normal), normalize(position)));
    let mirrored = min(fresnel(vec3(GLASS_REFLECTANCE), cosine).x, 0.3);

    let across = (position.x + 0.7 * position.y) / -position.z + dot(in.normal.xz, vec2(0.1, 0.03));
    let streaks = smoothstep(0.2, 1.0, sin(11.0 * across + 2.0)) + 0.5 * smoothstep(0.8, 1.0, sin(31.0 * across));
    let height = (in.point.y - view.bounds_min.y) / bounds_size().y;
    let opacity = mirrored * (0.22 + 0.3 * streaks * height) + 0.03 * (1.0 - height) * (1.0 - height);
    return opacity * vec4(GLASS_COLOUR, 1.0 + 2.0 * view.daylight) * (1.0 - abs(in.normal.y));
}
