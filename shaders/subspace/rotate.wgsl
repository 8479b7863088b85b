// Multiplies a block from the right by a square matrix, which is stored by rows.

#include "subspace/block.wgsl"

@group(0) @binding(1) var<storage, read> block: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> rotated: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> rotation: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    let row = index / shape.width;
    if row >= shape.rows {
        return;
    }
    var sum = vec4(0.0);
    for (var group = 0u; group < shape.width; group++) {
        let entries = block[row * shape.width + group];
        let first = 4u * group * shape.width + index % shape.width;
        sum += entries.x * rotation[first] + entries.y * rotation[first + shape.width];
        sum += entries.z * rotation[first + 2u * shape.width] + entries.w * rotation[first + 3u * shape.width];
    }
    rotated[index] = sum;
}
