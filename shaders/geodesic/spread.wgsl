// One iteration for the heat, by Jacobi's method.

#include "geodesic/scaled.wgsl"

struct Link {
    column: u32,
    // The link's entry over the row's diagonal.
    weight: f32,
}

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage, read> row_starts: array<u32>;
@group(0) @binding(2) var<storage, read> links: array<Link>;
// Each row's right-hand side over its diagonal.
@group(0) @binding(3) var<storage, read> sources: array<f32>;
@group(0) @binding(4) var<storage, read> latest: array<Scaled>;
@group(0) @binding(5) var<storage, read_write> next: array<Scaled>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    var swept = Scaled(sources[row], select(0, UNIT_EXPONENT, sources[row] > 0.0));
    let end = row_starts[row + 1u];
    for (var slot = row_starts[row]; slot < end; slot++) {
        swept = plus(swept, times(links[slot].weight, latest[links[slot].column]));
    }
    next[row] = normalised(swept);
}
