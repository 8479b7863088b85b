// Evaluates a linear form of the field `x` in each row. `sims/fields/evolving/linear_form.rs` does the same on the CPU.

#include "common/dispatch.wgsl"
#include "numerics/sliced.wgsl"

struct SampleUniforms {
    rows: u32,
    remainder_offset: u32,
    origin: f32,
}

@group(0) @binding(3) var<uniform> uniforms: SampleUniforms;
@group(0) @binding(4) var<storage, read> offsets: array<f32>;
@group(0) @binding(5) var<storage, read_write> samples: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= uniforms.rows {
        return;
    }
    samples[row] = offsets[row] + (weighted_sum(row, 0u, uniforms.origin) + weighted_sum(row, uniforms.remainder_offset, 0.0));
}
