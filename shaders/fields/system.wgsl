// The bindings that the passes of a diffusion step share.
// They hold `ScaledSystem` of `sims/fields/diffusion/system.rs`.

#include "common/dispatch.wgsl"
#include "numerics/flush.wgsl"
#include "numerics/sliced.wgsl"

struct SystemUniforms {
    rows: u32,
    // Where the values' remainders start, or 0 if there are none.
    remainder_offset: u32,
}

struct Iteration {
    // The Chebyshev relaxation factor.
    factor: f32,
    // The first step's length over this one's.
    mass_scale: f32,
}

@group(0) @binding(3) var<uniform> system: SystemUniforms;
// 0 where a value is held, and 1 elsewhere.
@group(0) @binding(4) var<storage, read> free: array<f32>;
@group(0) @binding(5) var<uniform> iteration: Iteration;
@group(0) @binding(6) var<storage, read> base_mass_ratios: array<f32>;

// M_i / (t L_ii) for a step of the present length.
fn mass_ratio_of(row: u32) -> f32 {
    return iteration.mass_scale * base_mass_ratios[row];
}
