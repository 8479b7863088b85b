// Shared by the passes of the radix sort. A workgroup has a thread for each entry of its block, and for each digit.

#include "common/dispatch.wgsl"
#include "numerics/entry.wgsl"

const SORT_THREADS = 256u;

struct Round {
    // Of the key, from its low end.
    byte: u32,
    count: u32,
    blocks: u32,
}

@group(0) @binding(0) var<uniform> current: Round;
@group(0) @binding(1) var<storage, read> entries: array<Entry>;

fn digit_of(entry: Entry) -> u32 {
    return (select(entry.low, entry.high, current.byte >= 4u) >> (8u * (current.byte % 4u))) & 0xffu;
}

// Counts lie by digit and then by block, so that their prefix sum says where each block's share of a digit starts.
fn slot_of(digit: u32, block: u32) -> u32 {
    return digit * current.blocks + block;
}
