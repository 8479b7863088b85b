// The sliced sparse matrix of `numerics/sliced.rs`.

const SLICE_ROWS = 8u;

struct Entries {
    columns: array<u32, SLICE_ROWS>,
    weights: array<f32, SLICE_ROWS>,
}

@group(0) @binding(0) var<storage, read> slice_starts: array<u32>;
@group(0) @binding(1) var<storage, read> entries: array<Entries>;
@group(0) @binding(2) var<storage, read> x: array<f32>;

// The sum over j of w_ij (x_j - x_i), for the block of `x` that starts at `first`.
fn inflow(row: u32, first: u32) -> f32 {
    let lane = row % SLICE_ROWS;
    let own = x[first + row];
    let end = slice_starts[row / SLICE_ROWS + 1u];
    var sum = 0.0;
    for (var slot = slice_starts[row / SLICE_ROWS]; slot < end; slot++) {
        sum += entries[slot].weights[lane] * (x[first + entries[slot].columns[lane]] - own);
    }
    return sum;
}
