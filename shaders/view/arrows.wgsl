// A vector as an arrow: a strip along it that faces the camera, with the arrow's shape cut out of it.

#include "view/corners.wgsl"
#include "view/object.wgsl"

// In the strip, the arrow runs from -1 to 1, and reaches at most 1 to either side.
const WIDTH_OVER_LENGTH = 0.42;
const HEAD_START = 0.15;
const SHAFT_HALF_WIDTH = 0.24;
// The strip's half length, and how far it is lifted towards the eye, as fractions of the arrow's maximum length.
const HALF_LENGTH = 0.55;
const LIFT = 0.6;
const RIM_PIXELS = 2.0;
const RIM_OPACITY = 0.7;
const ARROW_COLOUR = vec3(0.92, 0.94, 0.97);

struct Arrow {
    centre: vec3<f32>,
    // The arrow's length for a vector at the top of the range.
    max_length: f32,
    vector: vec4<f32>,
}

@group(0) @binding(3) var<storage, read> arrows: array<Arrow>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let arrow = arrows[index / QUAD_VERTICES];
    let corner = quad_corner(index);
    let centre = to_view(arrow.centre);
    let max_length = arrow.max_length * object.scale;

    let magnitude = length(arrow.vector.xyz);
    let direction = direction_to_view(arrow.vector.xyz / max(magnitude, 1e-30));
    let along = HALF_LENGTH * max_length * sqrt(saturate(magnitude / view.range.y)) * direction;

    let to_eye = normalize(-centre);
    // Lifted towards the eye, so that the surface does not cut into it.
    let lifted = centre + LIFT * max_length * to_eye;
    let point = lifted + corner.x * along + corner.y * WIDTH_OVER_LENGTH * cross(along, to_eye);
    return Fragment(to_clip(point), corner);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let half_width = select(SHAFT_HALF_WIDTH, (1.0 - in.corner.x) / (1.0 - HEAD_START), in.corner.x > HEAD_START);
    let inside = (half_width - abs(in.corner.y)) / max(fwidth(in.corner.y), 1e-6) + 0.5;
    // A dark rim keeps the arrow visible on a bright field.
    let rim = RIM_OPACITY * saturate(inside / RIM_PIXELS + 1.0);
    return vec4(ARROW_COLOUR * saturate(inside), max(saturate(inside), rim));
}
