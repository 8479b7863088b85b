// Brings the values back from the spare buffer, after an odd number of steps.
#include "markov/graph.wgsl"

@group(0) @binding(1) var<storage, read> spare: array<f32>;
@group(0) @binding(2) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row < graph.points {
        values[row] = spare[row];
    }
}
