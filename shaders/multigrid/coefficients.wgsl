// Works out a level's coefficients from its shift, and the part of the shift that it hands down.

#include "multigrid/level.wgsl"

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage, read> shift: array<f32>;
@group(0) @binding(2) var<storage, read> diagonal: array<f32>;
@group(0) @binding(3) var<storage, read> damping: array<f32>;
@group(0) @binding(4) var<storage, read_write> coefficients: array<Coefficients>;
@group(0) @binding(5) var<storage, read_write> handed_down: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    let openness = ratio_or_zero(diagonal[row], shift[row] + diagonal[row]);
    coefficients[row] = Coefficients(shift[row], ratio_or_zero(1.0, shift[row] + damping[row]), openness, 0.0);
    handed_down[row] = openness * shift[row];
}
