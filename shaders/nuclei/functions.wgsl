// Evaluates the four functions of `numerics/real.wgsl`, so that they can be checked.

#include "common/dispatch.wgsl"
#include "numerics/real.wgsl"

@group(0) @binding(0) var<uniform> count: u32;
// In: the argument of the exponential, that of the other three, and the power. Out: exp, log, pow and cbrt.
@group(0) @binding(1) var<storage, read_write> values: array<vec4<real>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index < count {
        let given = values[index];
        values[index] = vec4(real_exp(given.x), real_log(given.y), real_pow(given.y, given.z), real_cbrt(given.y));
    }
}
