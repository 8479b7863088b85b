// A sparse matrix in the sliced ELLPACK format, as `numerics/sliced.rs` builds it. The rows of a slice are interleaved,
// so that neighbouring threads read neighbouring words. This file takes the bindings 0 to 2.

const SLICE_ROWS = 8u;

// The n-th entry of each row of a slice.
struct Entries {
    columns: array<u32, SLICE_ROWS>,
    weights: array<f32, SLICE_ROWS>,
}

@group(0) @binding(0) var<storage, read> slice_starts: array<u32>;
@group(0) @binding(1) var<storage, read> entries: array<Entries>;
@group(0) @binding(2) var<storage, read> x: array<f32>;

// The sum over j of w_ij (x_j - origin), where i is `row`. `x` may hold several vectors; this uses the one at `offset`.
fn weighted_sum(row: u32, offset: u32, origin: f32) -> f32 {
    let lane = row % SLICE_ROWS;
    let end = slice_starts[row / SLICE_ROWS + 1u];
    var sum = 0.0;
    for (var slot = slice_starts[row / SLICE_ROWS]; slot < end; slot++) {
        sum += entries[slot].weights[lane] * (x[offset + entries[slot].columns[lane]] - origin);
    }
    return sum;
}

// The sum over j of w_ij (x_j - x_i).
fn inflow(row: u32, offset: u32) -> f32 {
    return weighted_sum(row, offset, x[offset + row]);
}

// The sum over j of w_ij x_j. The matrix need not be square.
fn product(row: u32) -> f32 {
    return weighted_sum(row, 0u, 0.0);
}
