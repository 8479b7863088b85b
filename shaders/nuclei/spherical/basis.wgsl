// Reads the harmonic oscillator basis, four functions to a vector.

#include "nuclei/spherical/pass.wgsl"

const L_COUNT = 9u;
const VECTORS_PER_ROW = BASIS_SIZE / 4u;

// For each basis and l: the values at every point, and then the derivatives.
@group(0) @binding(4) var<storage, read> basis: array<vec4<real>>;

// Four consecutive basis functions at a grid point. The two columns are their values and their derivatives.
fn functions_at(nucleus: u32, channel: u32, point: u32, vector: u32) -> mat2x4<real> {
    let table = u32(nuclei[nucleus].basis_index) * L_COUNT + l_of(channel);
    let first = (2u * table * GRID_POINTS + point) * VECTORS_PER_ROW + vector;
    return mat2x4(basis[first], basis[first + GRID_POINTS * VECTORS_PER_ROW]);
}

// The centrifugal term l (l + 1) / r^2.
fn centrifugal_at(channel: u32, radius: real) -> real {
    let l = l_of(channel);
    return real(l * (l + 1u)) / (radius * radius);
}
