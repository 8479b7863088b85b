// Reads the distance along the view to the water's surface.

#include "view/common.wgsl"

// The bits of an `f32`, which is zero where there is no water.
@group(0) @binding(2) var distances: texture_2d<u32>;

fn distance_at(pixel: vec2<f32>) -> f32 {
    return bitcast<f32>(textureLoad(distances, vec2<u32>(clamp(pixel, vec2(0.0), view.pixels - 1.0)), 0).r);
}
