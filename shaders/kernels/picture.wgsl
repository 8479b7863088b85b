// Gathers the entry of the result that each vertex of the picture shows.

#include "common/dispatch.wgsl"

@group(0) @binding(0) var<uniform> vertex_count: u32;
@group(0) @binding(1) var<storage, read> result_indices: array<u32>;
@group(0) @binding(2) var<storage, read> result: array<f32>;
@group(0) @binding(3) var<storage, read_write> vertex_values: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let vertex = item_index(thread);
    if vertex < vertex_count {
        vertex_values[vertex] = result[result_indices[vertex]];
    }
}
