// A few milliseconds of work for a single thread. A driver counts the GPU as busy meanwhile, though little of it is.
#include "common/dispatch.wgsl"

const ROUNDS = 300000u;

@group(0) @binding(0) var<storage, read_write> value: u32;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if item_index(thread) != 0u {
        return;
    }
    var mixed = value | 1u;
    for (var round = 0u; round < ROUNDS; round++) {
        mixed = (mixed ^ (mixed >> 15u)) * 0x2c1b3c6du;
    }
    value = mixed;
}
