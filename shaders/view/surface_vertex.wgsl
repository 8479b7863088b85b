// The vertices of a mesh that a field colours, and perhaps displaces.

#include "view/mesh.wgsl"

// A value beyond this, of either sign, displaces its vertex no further.
const MAX_RELIEF_VALUE = 2.0;

@group(0) @binding(4) var<storage, read> values: array<f32>;
@group(0) @binding(5) var<storage, read> relief: array<f32>;

// The field's value in x. In y, 1 where the vertex has a value and 0 where it has none.
fn field_at(index: u32) -> vec2<f32> {
    let value = values[value_index(index)];
    return select(vec2(0.0), vec2(value, 1.0), has_value(value));
}

fn displaced_position(index: u32, value: f32) -> vec3<f32> {
    var point = vertex_position(index);
    if object.relief > 0.0 {
        let displacement = vec3(relief[3u * index], relief[3u * index + 1u], relief[3u * index + 2u]);
        point += clamp(value, -MAX_RELIEF_VALUE, MAX_RELIEF_VALUE) * displacement;
    }
    return point;
}
