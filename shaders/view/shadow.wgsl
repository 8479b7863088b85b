// The shadow map: the floor seen from the light. Red holds the liquid's thickness, and green what is solid.

#include "view/common.wgsl"

// How far a shadow falls along x and z for each unit of height.
const SHADOW_SLOPE = vec2(0.35, 0.42);

// The size of the floor that the map covers. It is centred under the bounds.
fn shadow_extent() -> vec2<f32> {
    let size = view.bounds_max - view.bounds_min;
    return size.xz + 1.5 * size.y;
}

// Where a point of the world falls in the map, from -1 to 1.
fn shadow_map_position(point: vec3<f32>) -> vec2<f32> {
    let ground = point.xz + SHADOW_SLOPE * (point.y - view.bounds_min.y);
    return (2.0 * ground - view.bounds_min.xz - view.bounds_max.xz) / shadow_extent();
}
