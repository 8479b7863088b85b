// Gives each vertex of the picture its entry of the result.
#include "common/dispatch.wgsl"

@group(0) @binding(0) var<storage, read> entries: array<u32>;
@group(0) @binding(1) var<storage, read> result: array<f32>;
@group(0) @binding(2) var<storage, read_write> shown: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let vertex = item_index(thread);
    if vertex < arrayLength(&entries) {
        shown[vertex] = result[entries[vertex]];
    }
}
