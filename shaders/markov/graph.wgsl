// The graph's layout. A row's entries come in octets, and the n-th octets of all rows lie side by side,
// so that neighbouring threads read neighbouring words. Weights have 16 bits. Padding points at its own row.
#include "common/dispatch.wgsl"

struct GraphSize {
    points: u32,
    // The number of neighbours of a point, not counting the point itself.
    neighbours: u32,
    octets: u32,
    inverse_t: f32,
    // The number of leaves in the tree that is searched.
    leaves: u32,
}

@group(0) @binding(0) var<uniform> graph: GraphSize;

fn weights_index(row: u32, octet: u32) -> u32 {
    return octet * graph.points + row;
}

// The indices in `columns` of the first and the second half of an octet.
fn columns_indices(row: u32, octet: u32) -> vec2<u32> {
    return (2u * octet + vec2(0u, 1u)) * graph.points + row;
}
