// Reads the distance along the view to the liquid's surface.

#include "view/object.wgsl"

// The bits of an `f32`, which is zero where there is no liquid.
@group(0) @binding(3) var distances: texture_2d<u32>;

fn distance_at(pixel: vec2<f32>) -> f32 {
    return bitcast<f32>(textureLoad(distances, vec2<u32>(clamp(pixel, vec2(0.0), view.pixels - 1.0)), 0).r);
}
