// Shared by the two matrix product shaders. Each computes a batch of products `transpose(left) * right`. All matrices
// are stored by rows, so both factors are read four entries at a time along the sides of the result.
// Rows and columns of the result are counted in blocks of 4 by 4 entries.

#include "common/dispatch.wgsl"

struct ProductShape {
    row_blocks: u32,
    column_blocks: u32,
    // The rows of each factor: the number of terms in each sum.
    depth: u32,
    // The number of products in the batch.
    count: u32,
}

@group(0) @binding(0) var<uniform> shape: ProductShape;
@group(0) @binding(1) var<storage, read> left: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> right: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read_write> result: array<vec4<f32>>;

// One term of a block's sum. Each vector of the returned matrix is a row of the block.
fn outer_product(a: vec4<f32>, b: vec4<f32>) -> mat4x4<f32> {
    return mat4x4(a.x * b, a.y * b, a.z * b, a.w * b);
}

// Writes one block of the result, unless it lies outside the batch.
fn store_block(matrix: u32, row: u32, column: u32, block: mat4x4<f32>) {
    if matrix < shape.count && row < shape.row_blocks && column < shape.column_blocks {
        let first = 4u * (matrix * shape.row_blocks + row) * shape.column_blocks + column;
        result[first] = block[0];
        result[first + shape.column_blocks] = block[1];
        result[first + 2u * shape.column_blocks] = block[2];
        result[first + 3u * shape.column_blocks] = block[3];
    }
}
