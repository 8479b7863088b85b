// What the two matrix products share. Each takes `count` products of `left` transposed and `right`, all stored by rows,
// so that both factors are read four at a time along the result's sides.
#include "common/dispatch.wgsl"

struct Shape {
    // The result's sides, in fours.
    rows: u32,
    columns: u32,
    depth: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read> left: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> right: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> result: array<vec4<f32>>;

// Each vector is a row of the block.
fn outer(down: vec4<f32>, across: vec4<f32>) -> mat4x4<f32> {
    return mat4x4(down.x * across, down.y * across, down.z * across, down.w * across);
}

fn store(matrix: u32, row: u32, column: u32, block: mat4x4<f32>) {
    if matrix < shape.count && row < shape.rows && column < shape.columns {
        let first = 4u * (matrix * shape.rows + row) * shape.columns + column;
        result[first] = block[0];
        result[first + shape.columns] = block[1];
        result[first + 2u * shape.columns] = block[2];
        result[first + 3u * shape.columns] = block[3];
    }
}
