// Samples the obstacles' signed distance field, as `geometry/distance_field.rs` does.

#include "water/pass.wgsl"

const FAR_AWAY = 1e30;

@group(0) @binding(7) var<storage, read> distances: array<f32>;

// The gradient and then the distance, by trilinear interpolation.
fn sample_field(point: vec3<f32>) -> vec4<f32> {
    let grid = constants.field;
    let place = (point - grid.origin) / grid.cell;
    if grid.node_count == 0u || !(all(place >= vec3(0.0)) && all(place < vec3<f32>(grid.nodes) - 1.0)) {
        return vec4(0.0, 0.0, 0.0, FAR_AWAY);
    }
    // The minimum keeps even NaN inside the array.
    let corner = min(vec3<u32>(place), grid.nodes - 2u);
    var sum = vec4(0.0);
    for (var bits = 0u; bits < 8u; bits++) {
        let offset = (vec3(bits) >> vec3(0u, 1u, 2u)) & vec3(1u);
        let node = corner + offset;
        let slopes = 2.0 * vec3<f32>(offset) - 1.0;
        let weights = 1.0 - vec3<f32>(offset) + slopes * fract(place);
        let value = distances[(node.z * grid.nodes.y + node.y) * grid.nodes.x + node.x];
        sum += value * vec4(slopes * weights.yzx * weights.zxy / grid.cell, weights.x * weights.y * weights.z);
    }
    return sum;
}
