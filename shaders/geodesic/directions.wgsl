// What each facet adds to the divergence at its three vertices. `facet_divergence` in `heat_method.rs` does the same.

#include "geodesic/scaled.wgsl"

struct FlatFacet {
    vertices: vec3<u32>,
    area: f32,
    // The gradients of the second and the third vertex's hat functions.
    hat_gradients: vec4<f32>,
}

@group(0) @binding(0) var<uniform> facet_count: u32;
@group(0) @binding(1) var<storage, read> facets: array<FlatFacet>;
@group(0) @binding(2) var<storage, read> heat: array<Scaled>;
@group(0) @binding(3) var<storage, read_write> terms: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= facet_count {
        return;
    }
    let facet = facets[row];
    let first = heat[facet.vertices.x];
    let second = heat[facet.vertices.y];
    let third = heat[facet.vertices.z];
    let exponent = max(first.exponent, max(second.exponent, third.exponent));
    let rises = vec2(relative_to(second, exponent), relative_to(third, exponent)) - relative_to(first, exponent);
    let gradient = rises.x * facet.hat_gradients.xy + rises.y * facet.hat_gradients.zw;
    let flux = select(vec2(0.0), -facet.area * normalize(gradient), any(rises != vec2(0.0)));

    let at_second = dot(facet.hat_gradients.xy, flux);
    let at_third = dot(facet.hat_gradients.zw, flux);
    terms[3u * row] = -at_second - at_third;
    terms[3u * row + 1u] = at_second;
    terms[3u * row + 2u] = at_third;
}
