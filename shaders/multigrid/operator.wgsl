// The bindings of a pass that multiplies by one of a level's matrices. This file takes the bindings 0 to 4.

#include "multigrid/level.wgsl"
#include "numerics/sliced.wgsl"

@group(0) @binding(3) var<uniform> rows: u32;
@group(0) @binding(4) var<storage, read> coefficients: array<Coefficients>;

// One row of (S + L) x.
fn image_at(row: u32) -> f32 {
    return coefficients[row].shift * x[row] - inflow(row, 0u);
}
