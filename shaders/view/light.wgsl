// Sunlight with shadows, and the lighting of materials. A draw whose shader includes this must be marked as lit.

#include "view/field_light.wgsl"
#include "view/liquid_light.wgsl"

// The sun's brightness, such that a white surface that faces it is about white.
const SUNLIGHT = 1.05;
// The fraction of the light that anything but a metal mirrors at right angles.
const HEAD_ON_REFLECTANCE = 0.04;
// A point is moved this many texels of the shadow map off its surface, so that the surface does not shade itself.
const SHADOW_LIFT = 2.6;

@group(0) @binding(20) var shadow_map: texture_depth_2d;
@group(0) @binding(21) var shadow_sampler: sampler_comparison;
@group(0) @binding(22) var liquid_light: texture_2d<f32>;
@group(0) @binding(23) var light_sampler: sampler;

struct Material {
    colour: vec3<f32>,
    // From 0 for a mirror to 1 for chalk.
    roughness: f32,
    // 1 for a metal, and otherwise 0.
    metallic: f32,
}

fn shadow_tap(place: vec3<f32>, offset: vec2<f32>) -> f32 {
    return textureSampleCompareLevel(shadow_map, shadow_sampler, place.xy + offset, place.z);
}

// The fraction of the sun that solid things leave in sight of a `point` of the world, on a surface with this `normal`.
// The shadow's edge is about `2 * softness` texels of the shadow map wider than a sharp one.
fn unshadowed(point: vec3<f32>, normal: vec3<f32>, softness: f32) -> f32 {
    let lifted = point + SHADOW_LIFT * view.shadow_texel * (normal + 0.5 * view.sun);
    let clip = (view.shadow_from_world * vec4(lifted, 1.0)).xyz;
    var sum = 1.0;
    if (view.shadow_texel > 0.0) & all(abs(clip.xy) < vec2(1.0)) {
        let place = vec3(0.5 + vec2(0.5, -0.5) * clip.xy, min(clip.z, 1.0));
        sum = shadow_tap(place, vec2(0.0));
        // Eight more taps make a grid of three by three, which is turned so that it does not line up with the texels.
        if !IS_LOW_QUALITY {
            let along = softness * vec2(0.94, 0.34) / vec2<f32>(textureDimensions(shadow_map));
            let across = vec2(-along.y, along.x);
            sum += shadow_tap(place, along) + shadow_tap(place, -along);
            sum += shadow_tap(place, across) + shadow_tap(place, -across);
            sum += shadow_tap(place, along + across) + shadow_tap(place, -along - across);
            sum += shadow_tap(place, along - across) + shadow_tap(place, across - along);
            sum /= 9.0;
        }
    }
    return sum;
}

// The liquid's light map for a point of the frame. It fades to zeros at the map's edge.
fn liquid_light_texel(point: vec3<f32>) -> vec4<f32> {
    let place = light_map_position(point);
    let to_edge = (0.5 - abs(place - 0.5)) * light_map_extent() / (LIGHT_MAP_MARGIN * bounds_size().y);
    return textureSampleLevel(liquid_light, light_sampler, place, 0.0) * saturate(2.0 * min(to_edge.x, to_edge.y));
}

// The sunlight at a `point` of the world, after solid things and the liquid have had their part.
fn sunlight_at(point: vec3<f32>, normal: vec3<f32>, softness: f32) -> vec3<f32> {
    var light = SUNLIGHT * SUN_COLOUR * unshadowed(point, normal, softness);
    let in_frame = (view.frame_from_world * vec4(point, 1.0)).xyz;
    if (view.absorption.r > 0.0) & (in_frame.y < view.bounds_max.y) {
        light *= light_through_liquid(liquid_light_texel(in_frame), in_frame);
    }
    return light;
}

// The light that leaves `material` towards the eye. Both directions are in the world.
fn lit_by(sunlight: vec3<f32>, material: Material, normal: vec3<f32>, to_eye: vec3<f32>) -> vec3<f32> {
    let head_on = mix(vec3(HEAD_ON_REFLECTANCE), material.colour, material.metallic);
    // A rough surface mirrors hardly more at a grazing angle than head on.
    let mirrored = mix(fresnel(head_on, dot(normal, to_eye)), head_on, material.roughness);
    let matt = material.colour * (1.0 - material.metallic);

    let diffuse = matt * (skylight(normal) + sunlight * saturate(dot(normal, view.sun)));
    let gloss = head_on * sunlight * highlight(normal, to_eye, max(material.roughness, 0.15));
    return diffuse * (1.0 - mirrored) + gloss + mirrored * sky(reflect(-to_eye, normal), material.roughness);
}

// The colour of `material` at a `position` with this `normal`, both in view space.
fn lit(material: Material, position: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    let facing = direction_in_world(normal);
    let sunlight = sunlight_at(point_in_world(position), facing, 1.0);
    return lit_by(sunlight, material, facing, direction_in_world(normalize(-position)));
}

// The colour of a surface that a field gives this `colour`, at a `position` with this `normal`, both in view space.
fn shade(colour: vec3<f32>, shine: f32, position: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    let facing = direction_in_world(normal);
    var sunlit = 1.0;
    if !IS_LOW_QUALITY {
        sunlit = mix(0.25, 1.0, unshadowed(point_in_world(position), facing, 1.2));
    }
    return lit_field(colour, shine, facing, direction_in_world(normalize(-position)), sunlit);
}
