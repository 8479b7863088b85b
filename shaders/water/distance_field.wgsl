// Samples the obstacles' signed distance fields, as `geometry/distance_field.rs` does.

#include "water/body_types.wgsl"

const FAR_AWAY = 1e30;

// The fixed obstacles' field, then the owner of each of its nodes if it has several, and then the moving bodies' fields.
@group(0) @binding(3) var<storage, read> distances: array<f32>;
@group(0) @binding(4) var<storage, read> specs: array<BodySpec>;
@group(0) @binding(5) var<storage, read> states: array<BodyState>;

fn node_index(grid: FieldGrid, node: vec3<u32>) -> u32 {
    return (node.z * grid.nodes.y + node.y) * grid.nodes.x + node.x;
}

// The field's gradient in xyz and its distance in w, by trilinear interpolation. Outside the field, all is far away.
fn sample_field(grid: FieldGrid, first_distance: u32, point: vec3<f32>) -> vec4<f32> {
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
        let value = distances[first_distance + node_index(grid, node)];
        sum += value * vec4(slopes * weights.yzx * weights.zxy / grid.cell, weights.x * weights.y * weights.z);
    }
    return sum;
}

fn sample_fixed(point: vec3<f32>) -> vec4<f32> {
    return sample_field(constants.field_grid, 0u, point);
}

fn sample_moving(body: u32, point: vec3<f32>) -> vec4<f32> {
    let turn = states[body].orientation;
    let in_field = specs[body].start_centre + rotate(vec4(-turn.xyz, turn.w), point - states[body].centre);
    let field = sample_field(specs[body].field_grid, specs[body].first_distance, in_field);
    return vec4(rotate(turn, field.xyz), field.w);
}

// The index of the fixed obstacle that `point` is in or nearest to.
fn owner_at(point: vec3<f32>) -> u32 {
    let grid = constants.field_grid;
    if constants.has_owners == 0u {
        return 0u;
    }
    let node = min(vec3<u32>(max((point - grid.origin) / grid.cell + 0.5, vec3(0.0))), grid.nodes - 1u);
    return u32(distances[grid.node_count + node_index(grid, node)]);
}
