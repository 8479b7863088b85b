// The graph's layout. A row's entries come in octets, and the n-th octets of all rows lie side by side,
// so that neighbouring threads read neighbouring words. Weights have 16 bits. Padding points at its own row.
#include "common/dispatch.wgsl"

struct Shape {
    points: u32,
    // Neighbours besides the point itself.
    others: u32,
    octets: u32,
    inverse_t: f32,
}

@group(0) @binding(0) var<uniform> shape: Shape;

fn weights_at(row: u32, octet: u32) -> u32 {
    return octet * shape.points + row;
}

// The first and the second four columns.
fn columns_at(row: u32, octet: u32) -> vec2<u32> {
    return (2u * octet + vec2(0u, 1u)) * shape.points + row;
}
