// Shared by the passes of the radix sort in `gpu/sort.rs`. A digit is one byte of the key. A workgroup has a thread for
// each entry of its block, which is also one for each value of a digit.

#include "common/dispatch.wgsl"
#include "numerics/entry.wgsl"

const SORT_THREADS = 256u;

struct Round {
    // Which byte of the key this round sorts by, counted from the low end.
    byte: u32,
    // The number of entries.
    count: u32,
    blocks: u32,
}

@group(0) @binding(0) var<uniform> current: Round;
@group(0) @binding(1) var<storage, read> entries: array<SortEntry>;

fn digit_of(entry: SortEntry) -> u32 {
    return (select(entry.low, entry.high, current.byte >= 4u) >> (8u * (current.byte % 4u))) & 0xffu;
}

// The index into the histogram. It is ordered by digit and then by block, so that its prefix sum says where each
// block's entries with each digit go.
fn histogram_index(digit: u32, block: u32) -> u32 {
    return digit * current.blocks + block;
}
