// The products of two states of the basis, which `sims/nuclei/axial/orbitals.rs` documents.

#include "nuclei/axial/pass.wgsl"

// An axial function has its value in `x` and its derivative in `y`. A radial one has the members of `RadialChunk`.
@group(0) @binding(6) var<storage, read> tables: array<vec4<real>>;
// The blocks come first. Then an axial pair has in `xy` its numbers of nodes, and in `zw` the range of its entries. A
// state has in `x` its radial function, and in `y` whether its spin is up. An entry has its block, row and column.
@group(0) @binding(7) var<storage, read> indices: array<vec4<u32>>;

// The entry of a matrix, which also stands for its mirror image.
struct Entry {
    block: Block,
    row: u32,
    column: u32,
    // The radial functions of the row and the column.
    functions: vec2<u32>,
    // What `radial_products` is to be multiplied by.
    sign: real,
}

fn keeps_spin(pair: vec4<u32>) -> bool {
    return pair.x % 2u == pair.y % 2u;
}

fn entry_at(index: u32) -> Entry {
    let record = indices[sizes.first_entry + index];
    let block = block_of(indices[record.x]);
    let row = indices[sizes.first_state + block.first_level + record.y];
    let column = indices[sizes.first_state + block.first_level + record.z];
    return Entry(block, record.y, record.z, vec2(row.x, column.x), select(real(1.0), real(-1.0), row.y < column.y));
}

// The products of two radial `functions` of this axial `pair`, at one radius.
fn radial_products(pair: vec4<u32>, functions: vec2<u32>, radius: u32) -> vec4<real> {
    let a = tables[sizes.first_radial + functions.x * sizes.radii + radius];
    let b = tables[sizes.first_radial + functions.y * sizes.radii + radius];
    if keeps_spin(pair) {
        return vec4(a.x * b.x, a.y * b.y + a.z * b.z, a.z * b.y + a.y * b.z, a.w * b.x + a.x * b.w);
    }
    return vec4((a.y - a.z) * b.x, (b.z - b.y) * a.x, 0.0, 0.0);
}

// What multiplies each of the radial products of a `pair` at one height: a column for each, with the components of a
// site. The Laplacian of rho lacks its part 2 tau. `inverse` has the reciprocals of the oscillator's lengths.
fn axial_factors(pair: vec4<u32>, height: u32, inverse: vec2<real>) -> mat4x4<real> {
    let first = sizes.first_axial + height * sizes.axial_functions;
    let a = tables[first + pair.x];
    let b = tables[first + pair.y];
    let none = vec4<real>();
    if !keeps_spin(pair) {
        let scale = inverse.x * inverse.y;
        return mat4x4(vec4(none.xyz, a.x * b.y * scale), vec4(none.xyz, a.y * b.x * scale), none, none);
    }

    let product = a.x * b.x;
    let curvature = 2.0 * (tables[height * sizes.radii].x - real(pair.x + pair.y + 1u)) * product;
    let along = inverse.x * inverse.x;
    let across = product * inverse.y * inverse.y;
    return mat4x4(
        vec4(product, curvature * along, a.y * b.y * along, 0.0),
        vec4(0.0, 0.0, across, 0.0),
        vec4(0.0, 0.0, 0.0, across),
        vec4(0.0, across, 0.0, 0.0),
    );
}
