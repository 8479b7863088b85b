// Points on the box of the description's bounds, which is the tank.

#include "view/corners.wgsl"
#include "view/object.wgsl"

// The point with `along` on `axis` and `others` on the next two, each from -1 to 1.
fn box_point(axis: u32, along: f32, others: vec2<f32>) -> vec3<f32> {
    return mix(view.bounds_min, view.bounds_max, 0.5 + 0.5 * permute_axes(vec3(along, others), axis));
}
