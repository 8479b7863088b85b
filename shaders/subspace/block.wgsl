// A block of vectors, stored by rows. A thread takes four vectors' entries in one row.

#include "common/dispatch.wgsl"

struct BlockShape {
    rows: u32,
    // The number of vectors, over four.
    width: u32,
}

@group(0) @binding(0) var<uniform> shape: BlockShape;
