// One step of the chain. A point's own weight is 1, and each row is scaled to sum to 1 as it is read.
#include "markov/graph.wgsl"
#include "numerics/flush.wgsl"

@group(0) @binding(1) var<storage, read> columns: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read> weights: array<vec4<u32>>;
@group(0) @binding(3) var<storage, read> u: array<f32>;
@group(0) @binding(4) var<storage, read_write> next: array<f32>;

fn gather(four_columns: vec4<u32>) -> vec4<f32> {
    return vec4(u[four_columns.x], u[four_columns.y], u[four_columns.z], u[four_columns.w]);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= graph.points {
        return;
    }
    let own = u[row];
    var inflow = vec4(0.0);
    var total = vec4(0.0);
    for (var octet = 0u; octet < graph.octets; octet++) {
        let words = weights[weights_index(row, octet)];
        let indices = columns_indices(row, octet);
        let first = vec4(unpack2x16unorm(words.x), unpack2x16unorm(words.y));
        let second = vec4(unpack2x16unorm(words.z), unpack2x16unorm(words.w));
        inflow += first * (gather(columns[indices.x]) - own) + second * (gather(columns[indices.y]) - own);
        total += first + second;
    }
    next[row] = flush_to_zero(own + dot(inflow, vec4(1.0)) / (1.0 + dot(total, vec4(1.0))));
}
