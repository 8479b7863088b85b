// The tank's edges on one side, as the green lines of cut glass. The including file defines `SIDE`.
//
// An edge is on the near side if either of its panes is.

#include "view/corners.wgsl"
#include "view/tank_box.wgsl"

const EDGE_COLOUR = vec3(0.36, 0.62, 0.68);
const DAY_EDGE_COLOUR = vec3(0.06, 0.22, 0.26);
const NEAR_OPACITY = 0.6;
const FAR_OPACITY = 0.35;
// In points of the interface.
const EDGE_HALF_WIDTH = 1.1;
// An edge is cut off this close to the camera.
const MIN_DISTANCE = 1e-3;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    // From -1 to 1 across the line.
    @location(0) across: f32,
}

// `point`, or if it is behind the camera, where its edge to `other` comes into view.
fn in_front(point: vec3<f32>, other: vec3<f32>) -> vec3<f32> {
    let is_cut = point.z > -MIN_DISTANCE && other.z < -MIN_DISTANCE;
    return select(point, mix(point, other, (point.z + MIN_DISTANCE) / (point.z - other.z)), is_cut);
}

@vertex
fn vertex(@builtin(vertex_index) vertex_index: u32) -> Fragment {
    let edge = vertex_index / QUAD_VERTICES;
    let corner = quad_corner(vertex_index);

    // Four edges run along each axis.
    let others = 2.0 * vec2<f32>(vec2(edge & 1u, (edge >> 1u) & 1u)) - 1.0;
    let low = to_view(box_point(edge / 4u, -1.0, others));
    let high = to_view(box_point(edge / 4u, 1.0, others));
    let start = to_clip(in_front(low, high));
    let end = to_clip(in_front(high, low));

    let direction = normalize((end.xy / end.w - start.xy / start.w) * view.pixels);
    let first_pane = permute_axes(vec3(0.0, others.x, 0.0), edge / 4u);
    let second_pane = permute_axes(vec3(0.0, 0.0, others.y), edge / 4u);
    let is_drawn = (is_near(first_pane) || is_near(second_pane)) == SIDE;
    let half_width = max(EDGE_HALF_WIDTH * view.pixels_per_point, 1.0) * f32(is_drawn);
    let offset = 2.0 * corner.y * half_width * vec2(-direction.y, direction.x) / view.pixels;
    let point = select(start, end, corner.x > 0.0);
    return Fragment(point + vec4(offset * point.w, 0.0, 0.0), corner.y);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let opacity = select(FAR_OPACITY, NEAR_OPACITY, SIDE) * (1.0 - abs(in.across));
    return opacity * vec4(mix(EDGE_COLOUR, DAY_EDGE_COLOUR, view.daylight), 1.0);
}
