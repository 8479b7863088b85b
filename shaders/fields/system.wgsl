// What the passes of a diffusion step share: the system of `sims/fields/diffusion/mod.rs`.

#include "common/dispatch.wgsl"
#include "numerics/flush.wgsl"
#include "numerics/sliced.wgsl"

struct Layout {
    rows: u32,
    // Where the values' remainders start, or 0 if there are none.
    first_remainder: u32,
}

struct Iteration {
    factor: f32,
    inertia_scale: f32,
}

@group(0) @binding(3) var<uniform> sheet: Layout;
@group(0) @binding(4) var<storage, read> free: array<f32>;
@group(0) @binding(5) var<uniform> iteration: Iteration;
@group(0) @binding(6) var<storage, read> first_inertia: array<f32>;

fn inertia_of(row: u32) -> f32 {
    return iteration.inertia_scale * first_inertia[row];
}
