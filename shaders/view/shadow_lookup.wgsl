// Reads the shadow map, blurred over four samples, to light the floor.

#include "view/shadow.wgsl"

// The fractions of the light that reach the floor under deep liquid and under a solid.
const LIQUID_SHADE = vec3(0.16, 0.34, 0.52);
const SOLID_SHADE = 0.35;

@group(0) @binding(3) var shadow_map: texture_2d<f32>;
@group(0) @binding(4) var bilinear: sampler;

// The fraction of the light that reaches a point of the floor.
fn light_at(point: vec3<f32>) -> vec3<f32> {
    let uv = 0.5 + vec2(0.5, -0.5) * shadow_map_position(point);
    let blur = vec2(1.3, 0.6) / vec2<f32>(textureDimensions(shadow_map));
    let across = vec2(-blur.y, blur.x);
    let cover = 0.25 * (textureSampleLevel(shadow_map, bilinear, uv + blur, 0.0).rg
        + textureSampleLevel(shadow_map, bilinear, uv - blur, 0.0).rg
        + textureSampleLevel(shadow_map, bilinear, uv + across, 0.0).rg
        + textureSampleLevel(shadow_map, bilinear, uv - across, 0.0).rg);
    let under_liquid = mix(LIQUID_SHADE, vec3(1.0), exp(-7.0 * cover.r / absorption_length()));
    return under_liquid * mix(1.0, SOLID_SHADE, saturate(cover.g));
}
