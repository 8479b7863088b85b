// Reading the shadow map.

#include "view/shadow.wgsl"

const WATER_SHADE = vec3(0.16, 0.34, 0.52);
const SOLID_SHADE = 0.35;

@group(0) @binding(2) var shadow_map: texture_2d<f32>;
@group(0) @binding(3) var bilinear: sampler;

// The share of the light that reaches a point of the floor.
fn light_at(point: vec3<f32>) -> vec3<f32> {
    let place = 0.5 + vec2(0.5, -0.5) * shadow_place(point);
    let blur = vec2(1.3, 0.6) / vec2<f32>(textureDimensions(shadow_map));
    let across = vec2(-blur.y, blur.x);
    let cover = 0.25 * (textureSampleLevel(shadow_map, bilinear, place + blur, 0.0).rg
        + textureSampleLevel(shadow_map, bilinear, place - blur, 0.0).rg
        + textureSampleLevel(shadow_map, bilinear, place + across, 0.0).rg
        + textureSampleLevel(shadow_map, bilinear, place - across, 0.0).rg);
    let under_water = mix(WATER_SHADE, vec3(1.0), exp(-7.0 * cover.r / clear_depth()));
    return under_water * mix(1.0, SOLID_SHADE, saturate(cover.g));
}
