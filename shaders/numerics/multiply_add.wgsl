// Chains of multiply-adds in registers, to time the arithmetic of `real`.

#include "common/dispatch.wgsl"
#include "numerics/real.wgsl"

const ROUNDS = 256u;

// A factor below 1, and a term. They are uniforms, so that the compiler cannot work out the result.
@group(0) @binding(0) var<uniform> coefficients: vec2<f32>;
@group(0) @binding(1) var<storage, read_write> sink: f32;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let factor = real(coefficients.x);
    let term = real(coefficients.y);
    var low = real(f32(item_index(thread))) + vec4<real>(0.0, 1.0, 2.0, 3.0);
    var high = low + 4.0;
    for (var round = 0u; round < ROUNDS; round++) {
        low = ((low * factor + term) * factor + term) * factor + term;
        high = ((high * factor + term) * factor + term) * factor + term;
    }
    // This is never so, but it keeps the loop from being removed.
    if any(low + high < vec4<real>(0.0)) {
        sink = 1.0;
    }
}
