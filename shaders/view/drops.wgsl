// The water's particles with their crowding, which is about 16 in the body of the water and under 1 for a lone drop.
#include "view/common.wgsl"
#include "view/corners.wgsl"

@group(0) @binding(2) var<storage, read> drops: array<vec4<f32>>;

// 0 on the floor, and 1 well above it.
fn airborne_share(drop: vec4<f32>) -> f32 {
    return smoothstep(1.5, 3.5, (drop.y - view.bounds_min.y) / view.spacing);
}

// 0 for spray, rising to 1 for what belongs to the surface. A film on the floor is sparse too, but is no spray.
fn body_share(drop: vec4<f32>) -> f32 {
    return smoothstep(3.2, 6.2, drop.w * mix(3.0, 1.0, airborne_share(drop)));
}
