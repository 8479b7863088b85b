// Starts conjugate gradients from zero.

#include "multigrid/level.wgsl"
#include "multigrid/progress.wgsl"

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage, read> coefficients: array<Coefficients>;
@group(0) @binding(2) var<storage, read> rhs: array<f32>;
@group(0) @binding(3) var<storage, read_write> rough: array<f32>;
@group(0) @binding(4) var<storage, read_write> solution: array<f32>;
@group(0) @binding(5) var<storage, read_write> direction: array<f32>;
@group(0) @binding(6) var<storage, read_write> progress: Progress;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    rough[row] = coefficients[row].relaxation * rhs[row];
    solution[row] = 0.0;
    direction[row] = 0.0;
    if row == 0u {
        progress = Progress(-1.0, 0.0, 0.0, 0.0, 0u);
    }
}
