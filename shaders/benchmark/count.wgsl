// The least that a dispatch can do while the next still depends on it. It times what the dispatch itself costs.
#include "common/dispatch.wgsl"

@group(0) @binding(0) var<storage, read_write> count: u32;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if item_index(thread) == 0u {
        count += 1u;
    }
}
