// An element-wise addition, sine or exponential. Each thread takes four elements.

#include "common/dispatch.wgsl"

// The numbers of `VectorOp` in `sims/kernels/vector.rs`. Any other number means the exponential.
const ADD = 0u;
const SIN = 1u;

@group(0) @binding(0) var<uniform> operation: u32;
// The length of each array.
@group(0) @binding(1) var<uniform> vector_count: u32;
@group(0) @binding(2) var<storage, read> first: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> second: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> result: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= vector_count {
        return;
    }
    if operation == ADD {
        result[index] = first[index] + second[index];
    } else if operation == SIN {
        result[index] = sin(first[index]);
    } else {
        result[index] = exp(first[index]);
    }
}
