// Draws an object into the sun's shadow map.

#include "view/object.wgsl"

fn to_shadow(position: vec3<f32>) -> vec4<f32> {
    return view.shadow_from_world * vec4(to_world(position), 1.0);
}
