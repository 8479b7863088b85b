// Ends a step by adding a share of its increment. What rounding leaves over is kept for the next step.
#include "common/dispatch.wgsl"
#include "numerics/flush.wgsl"

struct Addition {
    rows: u32,
    share: f32,
    zero: u32,
}

@group(0) @binding(0) var<uniform> addition: Addition;
@group(0) @binding(1) var<storage, read> increment: array<f32>;
// The values, and then their remainders.
@group(0) @binding(2) var<storage, read_write> u: array<f32>;

// Hides a value from the compiler, whose algebra would otherwise find that every remainder is zero.
fn rounded(value: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(value) ^ addition.zero);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= addition.rows {
        return;
    }
    let before = u[row];
    let gain = rounded(addition.share * increment[row] + u[addition.rows + row]);
    let after = rounded(before + gain);
    u[row] = flushed(after);
    u[addition.rows + row] = flushed(gain - rounded(after - before));
}
