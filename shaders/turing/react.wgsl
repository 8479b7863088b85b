// Ends a step: adds diffusion's increments, and lets the two species react.
#include "common/dispatch.wgsl"

// A smaller v is set to 0, so that its square is never denormal.
const MIN_ACTIVATOR: f32 = 1e-12;

struct ReactUniforms {
    feed: f32,
    kill: f32,
    dt: f32,
    // The number of rows from u to v.
    stride: u32,
}

@group(0) @binding(0) var<uniform> uniforms: ReactUniforms;
@group(0) @binding(1) var<storage, read> increments: array<f32>;
@group(0) @binding(2) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= uniforms.stride {
        return;
    }
    let u = values[row] + increments[row];
    let v = values[row + uniforms.stride] + increments[row + uniforms.stride];
    // The reaction cannot use more u than there is.
    let reacted = u * min(uniforms.dt * v * v, 1.0);
    let next_v = v + reacted - uniforms.dt * (uniforms.feed + uniforms.kill) * v;
    values[row] = u - reacted + uniforms.dt * uniforms.feed * (1.0 - u);
    values[row + uniforms.stride] = select(next_v, 0.0, next_v < MIN_ACTIVATOR);
}
