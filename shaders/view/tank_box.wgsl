// Points on the box of the description's bounds, which is the tank.

#include "view/corners.wgsl"
#include "view/object.wgsl"

// A pane is on the near side if the camera sees its outside.
const NEAR_SIDE = true;
const FAR_SIDE = false;

// The point with `along` on `axis` and `others` on the next two, each from -1 to 1.
fn box_point(axis: u32, along: f32, others: vec2<f32>) -> vec3<f32> {
    return mix(view.bounds_min, view.bounds_max, 0.5 + 0.5 * permute_axes(vec3(along, others), axis));
}

// Whether the pane with this outward `normal` is on the near side.
fn is_near(normal: vec3<f32>) -> bool {
    return dot(eye_in_object() - bounds_centre() - 0.5 * normal * bounds_size(), normal) > 0.0;
}

// Vertex number `index` of the six panes. A pane that is not on this `side` collapses to a point.
fn pane_corner(index: u32, side: bool) -> vec3<f32> {
    let is_drawn = is_near(face_normal(index / QUAD_VERTICES)) == side;
    return bounds_centre() + 0.5 * bounds_size() * box_corner(index) * f32(is_drawn);
}
