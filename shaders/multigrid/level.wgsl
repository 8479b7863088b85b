// What the passes know of one row of a level. `numerics/multigrid/mod.rs` has the method.

#include "common/dispatch.wgsl"

struct Coefficients {
    shift: f32,
    // The factor from a residual to the smoother's correction.
    relaxation: f32,
    openness: f32,
    padding: f32,
}

fn ratio_or_zero(numerator: f32, denominator: f32) -> f32 {
    return select(0.0, numerator / denominator, denominator > 0.0);
}
