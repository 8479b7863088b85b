// Writes the temperatures that were sampled at a solid's vertices into their rows of the field, with their remainders.

#include "common/dispatch.wgsl"

struct ShowUniforms {
    rows: u32,
    remainder_offset: u32,
    reference: f32,
    // Always 0. It hides the roundings from the compiler, whose algebra would find that every remainder is zero.
    zero: u32,
}

@group(0) @binding(0) var<uniform> uniforms: ShowUniforms;
// Each temperature less the reference.
@group(0) @binding(1) var<storage, read> rises: array<f32>;
@group(0) @binding(2) var<storage, read_write> u: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= uniforms.rows {
        return;
    }
    let value = bitcast<f32>(bitcast<u32>(uniforms.reference + rises[row]) ^ uniforms.zero);
    u[row] = value;
    u[uniforms.remainder_offset + row] = rises[row] - bitcast<f32>(bitcast<u32>(value - uniforms.reference) ^ uniforms.zero);
}
