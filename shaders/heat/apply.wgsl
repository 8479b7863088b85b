// Ends a step by adding a fraction of its increment, by Kahan summation: the rounding error is kept for the next step.
#include "common/dispatch.wgsl"
#include "numerics/flush.wgsl"

struct ApplyUniforms {
    rows: u32,
    // The row of the field that the first increment is for.
    first_row: u32,
    fraction: f32,
    // Always 0, which the compiler cannot know.
    zero: u32,
}

@group(0) @binding(0) var<uniform> uniforms: ApplyUniforms;
@group(0) @binding(1) var<storage, read> increment: array<f32>;
@group(0) @binding(2) var<storage, read> free: array<f32>;
// The values, and then their remainders.
@group(0) @binding(3) var<storage, read_write> u: array<f32>;

// Hides a value from the compiler, whose algebra would otherwise find that every remainder is zero.
fn opaque(value: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(value) ^ uniforms.zero);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= uniforms.rows {
        return;
    }
    let row = uniforms.first_row + index;
    let remainder_row = uniforms.first_row + uniforms.rows + row;
    let before = u[row];
    let addend = opaque(uniforms.fraction * increment[index] * free[row] + u[remainder_row]);
    let after = opaque(before + addend);
    u[row] = flush_to_zero(after);
    u[remainder_row] = flush_to_zero(addend - opaque(after - before));
}
