// The map of what a liquid does to the sunlight on the floor. `view/liquid/light_map.rs` says how it is made.
//
// A texel is about the sun's ray that would land in it. Red holds the light that does land there, less 1. Green holds
// the thickness of liquid on that ray, and alpha the height at which the ray meets it, over the tank's. Blue is how wet
// the floor is. So zeros mean that there is no liquid.

#include "view/common.wgsl"

// The map reaches this fraction of the tank's height beyond its walls.
const LIGHT_MAP_MARGIN: f32 = 0.5;

// The size of the floor that the map covers. It is centred under the tank.
fn light_map_extent() -> vec2<f32> {
    return bounds_size().xz + 2.0 * LIGHT_MAP_MARGIN * bounds_size().y;
}

fn sun_in_frame() -> vec3<f32> {
    return (view.frame_from_world * vec4(view.sun, 0.0)).xyz;
}

// Where the sun's ray through a point of the frame lands in the map, from 0 to 1.
fn light_map_position(point: vec3<f32>) -> vec2<f32> {
    let sun = sun_in_frame();
    let landing = point.xz - sun.xz * (point.y - view.bounds_min.y) / sun.y;
    return (landing - bounds_centre().xz) / light_map_extent() + 0.5;
}

// The fraction of the sunlight that reaches a `point` of the frame, from the map's `texel` for it.
fn light_through_liquid(texel: vec4<f32>, point: vec3<f32>) -> vec3<f32> {
    let height = (point.y - view.bounds_min.y) / bounds_size().y;
    let submerged = saturate(1.0 - height / max(texel.a, 1e-4));
    return (1.0 + submerged * texel.r) * exp(-0.6 * view.absorption * texel.g * submerged);
}
