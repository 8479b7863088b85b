// Fills a block with random numbers from -1 to 1.

#include "subspace/block.wgsl"
#include "numerics/random.wgsl"

@group(0) @binding(1) var<storage, read_write> block: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= shape.rows * shape.width {
        return;
    }
    let words = threefry(vec2(0u), vec2(index, 0u));
    block[index] = vec4(unpack2x16snorm(words.x), unpack2x16snorm(words.y));
}
