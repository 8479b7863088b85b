// Samples the obstacles' signed distance field, as `geometry/distance_field.rs` does.

#include "water/pass.wgsl"

const FAR_AWAY = 1e30;

@group(0) @binding(7) var<storage, read> distances: array<f32>;

// The field's gradient in xyz and its distance in w, by trilinear interpolation. Outside the field, all is far away.
fn sample_field(point: vec3<f32>) -> vec4<f32> {
    let grid = constants.field_grid;
    let in_cells = (point - grid.origin) / grid.cell;
    if grid.node_count == 0u || !(all(in_cells >= vec3(0.0)) && all(in_cells < vec3<f32>(grid.nodes) - 1.0)) {
        return vec4(0.0, 0.0, 0.0, FAR_AWAY);
    }
    // The minimum keeps even NaN inside the array.
    let corner = min(vec3<u32>(in_cells), grid.nodes - 2u);
    var sum = vec4(0.0);
    for (var bits = 0u; bits < 8u; bits++) {
        let offset = (vec3(bits) >> vec3(0u, 1u, 2u)) & vec3(1u);
        let node = corner + offset;
        let slopes = 2.0 * vec3<f32>(offset) - 1.0;
        let weights = 1.0 - vec3<f32>(offset) + slopes * fract(in_cells);
        let value = distances[(node.z * grid.nodes.y + node.y) * grid.nodes.x + node.x];
        sum += value * vec4(slopes * weights.yzx * weights.zxy / grid.cell, weights.x * weights.y * weights.z);
    }
    return sum;
}
