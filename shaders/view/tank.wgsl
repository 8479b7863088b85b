// A glass box round the view's bounds: six panes, of which the far ones are tinted, and then twelve edges.

#include "view/common.wgsl"
#include "view/corners.wgsl"

const PANES = 6u;
const GLASS = vec3(0.30, 0.48, 0.72);
const WALL_OPACITY = 0.022;
const BASE_OPACITY = 0.07;
const EDGE_OPACITY = 0.55;
// In points of the interface.
const EDGE_HALF_WIDTH = 1.1;
// An edge is cut off this close to the camera.
const NEAREST_DEPTH = 1e-3;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    // From -1 to 1 across an edge; 0 on a pane.
    @location(0) across: f32,
    @location(1) opacity: f32,
}

// The point of the box with `along` on `axis` and `others` on the next two, each from -1 to 1.
fn box_point(axis: u32, along: f32, others: vec2<f32>) -> vec3<f32> {
    let point = vec3(along, others);
    let turned = select(select(point, point.zxy, axis == 1u), point.yzx, axis == 2u);
    return mix(view.bounds_min, view.bounds_max, 0.5 + 0.5 * turned);
}

fn pane(index: u32, corner: vec2<f32>) -> Fragment {
    let axis = index / 2u;
    let side = 2.0 * f32(index % 2u) - 1.0;
    let centre = to_view(box_point(axis, side, vec2(0.0)));
    let outwards = centre - to_view(box_point(axis, 0.0, vec2(0.0)));
    let is_far = dot(outwards, centre) > 0.0;
    let opacity = select(WALL_OPACITY, BASE_OPACITY, axis == 1u && side < 0.0);
    // A near pane collapses to a point.
    return Fragment(to_clip(to_view(box_point(axis, side, corner * f32(is_far)))), 0.0, opacity);
}

// `point`, or if it is behind the camera, where its edge to `other` comes into view.
fn in_front(point: vec3<f32>, other: vec3<f32>) -> vec3<f32> {
    let is_cut = point.z > -NEAREST_DEPTH && other.z < -NEAREST_DEPTH;
    return select(point, mix(point, other, (point.z + NEAREST_DEPTH) / (point.z - other.z)), is_cut);
}

fn edge(index: u32, corner: vec2<f32>) -> Fragment {
    let others = 2.0 * vec2<f32>(vec2(index & 1u, (index >> 1u) & 1u)) - 1.0;
    let low = to_view(box_point(index / 4u, -1.0, others));
    let high = to_view(box_point(index / 4u, 1.0, others));
    let start = to_clip(in_front(low, high));
    let end = to_clip(in_front(high, low));
    let direction = normalize((end.xy / end.w - start.xy / start.w) * view.pixels);
    let half_width = max(EDGE_HALF_WIDTH * view.pixels_per_point, 1.0);
    let offset = 2.0 * corner.y * half_width * vec2(-direction.y, direction.x) / view.pixels;
    let point = select(start, end, corner.x > 0.0);
    return Fragment(point + vec4(offset * point.w, 0.0, 0.0), corner.y, EDGE_OPACITY);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let quad = index / QUAD_VERTICES;
    if quad < PANES {
        return pane(quad, quad_corner(index));
    }
    return edge(quad - PANES, quad_corner(index));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return in.opacity * (1.0 - abs(in.across)) * vec4(GLASS, 1.0);
}
