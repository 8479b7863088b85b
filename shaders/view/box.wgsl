// Points on the box of the view's bounds.

#include "view/common.wgsl"

// The point with `along` on `axis` and `others` on the next two, each from -1 to 1.
fn box_point(axis: u32, along: f32, others: vec2<f32>) -> vec3<f32> {
    let point = vec3(along, others);
    let turned = select(select(point, point.zxy, axis == 1u), point.yzx, axis == 2u);
    return mix(view.bounds_min, view.bounds_max, 0.5 + 0.5 * turned);
}
