// The gravity of one unit mass, with Plummer's softening.

#include "planets/types.wgsl"

fn softened_inverse_distance(offset: vec3<f32>) -> f32 {
    let softened = fma(offset.z, offset.z, constants.softening * constants.softening);
    return inverseSqrt(fma(offset.x, offset.x, fma(offset.y, offset.y, softened)));
}

// The acceleration, and in `w` the potential, that a unit mass at `offset` from a particle causes there.
fn point_gravity(offset: vec3<f32>) -> vec4<f32> {
    let inverse_distance = softened_inverse_distance(offset);
    return vec4(offset * (inverse_distance * inverse_distance * inverse_distance), -inverse_distance);
}
