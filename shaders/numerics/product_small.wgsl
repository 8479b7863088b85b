// Products too small to fill a tile: a thread for each 4 by 4 block of each result.

#include "numerics/product_shared.wgsl"

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let column = item_index(thread) % shape.column_blocks;
    let row = item_index(thread) / shape.column_blocks % shape.row_blocks;
    let matrix = item_index(thread) / (shape.column_blocks * shape.row_blocks);
    if matrix >= shape.count {
        return;
    }
    var block = mat4x4<f32>();
    for (var k = matrix * shape.depth; k < (matrix + 1u) * shape.depth; k++) {
        block += outer_product(left[k * shape.row_blocks + row], right[k * shape.column_blocks + column]);
    }
    store_block(matrix, row, column, block);
}
