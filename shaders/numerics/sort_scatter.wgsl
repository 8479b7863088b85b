// Radix sort, last pass. Each thread sets its bit in its digit's mask; the bits below it give its stable rank.

#include "numerics/sort.wgsl"

const MASK_WORDS = SORT_THREADS / 32u;

@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> sorted: array<SortEntry>;

var<workgroup> masks: array<atomic<u32>, SORT_THREADS * MASK_WORDS>;

@compute @workgroup_size(SORT_THREADS)
fn main(thread: Thread) {
    for (var word = 0u; word < MASK_WORDS; word++) {
        atomicStore(&masks[word * SORT_THREADS + thread.lane], 0u);
    }
    workgroupBarrier();

    let block = group_index(thread);
    let index = block * SORT_THREADS + thread.lane;
    let entry = entries[min(index, current.count - 1u)];
    let digit = digit_of(entry);
    let own_word = thread.lane / 32u;
    let own_bit = 1u << (thread.lane % 32u);
    atomicOr(&masks[own_word * SORT_THREADS + digit], own_bit);
    workgroupBarrier();

    var rank = countOneBits(atomicLoad(&masks[own_word * SORT_THREADS + digit]) & (own_bit - 1u));
    for (var word = 0u; word < own_word; word++) {
        rank += countOneBits(atomicLoad(&masks[word * SORT_THREADS + digit]));
    }
    if index < current.count {
        sorted[starts[histogram_index(digit, block)] + rank] = entry;
    }
}
