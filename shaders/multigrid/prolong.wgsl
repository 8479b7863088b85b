// Corrects a level's rough estimate by the coarser level's result `x`.

#include "multigrid/operator.wgsl"

@group(0) @binding(5) var<storage, read_write> rough: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    rough[row] += coefficients[row].openness * product(row);
}
