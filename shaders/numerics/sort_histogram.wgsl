// Radix sort, first pass: how often each digit occurs in each block.

#include "numerics/sort.wgsl"

@group(0) @binding(2) var<storage, read_write> counts: array<u32>;

var<workgroup> histogram: array<atomic<u32>, SORT_THREADS>;

@compute @workgroup_size(SORT_THREADS)
fn main(thread: Thread) {
    atomicStore(&histogram[thread.lane], 0u);
    workgroupBarrier();

    let block = group_index(thread);
    let index = block * SORT_THREADS + thread.lane;
    if index < current.count {
        atomicAdd(&histogram[digit_of(entries[index])], 1u);
    }
    workgroupBarrier();
    if block < current.blocks {
        counts[histogram_index(thread.lane, block)] = atomicLoad(&histogram[thread.lane]);
    }
}
