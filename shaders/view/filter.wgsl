// A draw that makes one picture from another.

#include "view/full_screen.wgsl"

@group(0) @binding(3) var source: texture_2d<f32>;
@group(0) @binding(4) var bilinear: sampler;

// The source at `offset` of its texels from `uv`.
fn source_at(uv: vec2<f32>, offset: vec2<f32>) -> vec3<f32> {
    return textureSampleLevel(source, bilinear, uv + offset / vec2<f32>(textureDimensions(source)), 0.0).rgb;
}

// The mean of the source at the corners of a square, which are `reach` texels from `uv` along each axis.
fn mean_around(uv: vec2<f32>, reach: f32) -> vec3<f32> {
    let diagonal = source_at(uv, vec2(reach, reach)) + source_at(uv, vec2(-reach, -reach));
    return 0.25 * (diagonal + source_at(uv, vec2(reach, -reach)) + source_at(uv, vec2(-reach, reach)));
}
