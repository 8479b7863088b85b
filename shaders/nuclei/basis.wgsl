// The oscillator functions, four at a time.

#include "nuclei/pass.wgsl"

const MOMENTA = 9u;
const QUARTETS = SIDE / 4u;

// For each basis and l: the values at every point, and then the slopes.
@group(0) @binding(4) var<storage, read> basis: array<vec4<real>>;

// The two columns are the values and the slopes.
fn functions_at(nucleus: u32, channel: u32, point: u32, quartet: u32) -> mat2x4<real> {
    let table = u32(nuclei[nucleus].basis) * MOMENTA + momentum_of(channel);
    let first = (2u * table * POINTS + point) * QUARTETS + quartet;
    return mat2x4(basis[first], basis[first + POINTS * QUARTETS]);
}

// l (l + 1) / r^2.
fn barrier_at(channel: u32, radius: real) -> real {
    let momentum = momentum_of(channel);
    return real(momentum * (momentum + 1u)) / (radius * radius);
}
