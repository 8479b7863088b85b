// Raises a flag if the heat at any vertex still changes, beside its own size.

#include "geodesic/scaled.wgsl"

// One unit in the last place of a mantissa is allowed.
const MAX_CHANGE = 2e-7;

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<storage, read> latest: array<Scaled>;
@group(0) @binding(2) var<storage, read> previous: array<Scaled>;
@group(0) @binding(3) var<storage, read_write> is_changing: atomic<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    let exponent = max(latest[row].exponent, previous[row].exponent);
    if abs(relative_to(latest[row], exponent) - relative_to(previous[row], exponent)) > MAX_CHANGE {
        atomicStore(&is_changing, 1u);
    }
}
