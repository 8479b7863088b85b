// Multiplies each row of a matrix by its weight. A thread takes four entries.

#include "subspace/block.wgsl"

@group(0) @binding(1) var<storage, read> functions: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read> weights: array<f32>;
@group(0) @binding(3) var<storage, read_write> weighted: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    let row = index / shape.width;
    if row < shape.rows {
        weighted[index] = weights[row] * functions[index];
    }
}
