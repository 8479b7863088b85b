// The acceleration and the potential that a unit mass causes at `offset` before it, with Plummer's softening.

#include "planets/types.wgsl"

fn inverse_distance(offset: vec3<f32>) -> f32 {
    let softened = fma(offset.z, offset.z, constants.softening * constants.softening);
    return inverseSqrt(fma(offset.x, offset.x, fma(offset.y, offset.y, softened)));
}

fn attraction(offset: vec3<f32>) -> vec4<f32> {
    let inverse = inverse_distance(offset);
    return vec4(offset * (inverse * inverse * inverse), -inverse);
}
