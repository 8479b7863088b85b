// The next search direction.

#include "common/dispatch.wgsl"
#include "multigrid/progress.wgsl"

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage, read> progress: Progress;
@group(0) @binding(2) var<storage, read> preconditioned: array<f32>;
@group(0) @binding(3) var<storage, read_write> direction: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    direction[row] = preconditioned[row] + progress.turn * direction[row];
}
