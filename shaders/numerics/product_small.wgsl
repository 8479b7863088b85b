// Products too small to fill a tile: a thread for each 4 by 4 block of each result.
#include "numerics/matrices.wgsl"

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let column = item_index(thread) % shape.columns;
    let row = item_index(thread) / shape.columns % shape.rows;
    let matrix = item_index(thread) / (shape.columns * shape.rows);
    if matrix >= shape.count {
        return;
    }
    var block = mat4x4<f32>();
    for (var line = matrix * shape.depth; line < (matrix + 1u) * shape.depth; line++) {
        block += outer(left[line * shape.rows + row], right[line * shape.columns + column]);
    }
    store(matrix, row, column, block);
}
