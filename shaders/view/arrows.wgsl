// A vector as an arrow: a strip along it that faces the camera, with the arrow's shape cut out of it.
#include "view/common.wgsl"
#include "view/corners.wgsl"

// The arrow runs from -1 to 1, and is at most 1 wide either side.
const WIDTH_OVER_LENGTH = 0.42;
const HEAD_START = 0.15;
const SHAFT = 0.24;
const RIM_PIXELS = 2.0;
const RIM_OPACITY = 0.7;
const ARROW = vec3(0.92, 0.94, 0.97);

struct Arrow {
    // Its middle, and its length at the top of the range.
    place: vec4<f32>,
    vector: vec4<f32>,
}

@group(0) @binding(2) var<storage, read> arrows: array<Arrow>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let arrow = arrows[index / QUAD_VERTICES];
    let corner = quad_corner(index);
    let centre = to_view(arrow.place.xyz);
    let size = length(arrow.vector.xyz);
    let direction = (view.view_from_frame * vec4(arrow.vector.xyz / max(size, 1e-30), 0.0)).xyz;
    let along = 0.55 * arrow.place.w * sqrt(saturate(size / view.range.y)) * direction;
    let to_eye = normalize(-centre);
    // Lifted towards the eye, so that the surface does not cut into it.
    let point = centre + 0.6 * arrow.place.w * to_eye + corner.x * along + corner.y * WIDTH_OVER_LENGTH * cross(along, to_eye);
    return Fragment(to_clip(point), corner);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let half_width = select(SHAFT, (1.0 - in.corner.x) / (1.0 - HEAD_START), in.corner.x > HEAD_START);
    let inside = (half_width - abs(in.corner.y)) / max(fwidth(in.corner.y), 1e-6) + 0.5;
    // A dark rim keeps it visible on a bright field.
    return vec4(ARROW * saturate(inside), max(saturate(inside), RIM_OPACITY * saturate(inside / RIM_PIXELS + 1.0)));
}
