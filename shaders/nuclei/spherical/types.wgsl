// The sizes and records that `sims/nuclei/spherical/` documents.

#include "nuclei/types.wgsl"

const GRID_POINTS = 64u;
const GRID_SPACING: real = 0.25;

// A nucleus has a matrix for each species and channel, and a site for each species and point.
const CHANNEL_COUNT = 17u;
const BASIS_SIZE = 16u;
const MATRICES_PER_NUCLEUS = SPECIES_COUNT * CHANNEL_COUNT;
const SITES = SPECIES_COUNT * GRID_POINTS;

struct Nucleus {
    counts: array<real, SPECIES_COUNT>,
    // Each species' pairing gap, which is zero for a magic number.
    gaps: array<real, SPECIES_COUNT>,
    kinetic_coefficient: real,
    basis_index: real,
    measured_binding: real,
}

fn radius_of(point: u32) -> real {
    return (real(point) + 0.5) * GRID_SPACING;
}

// The orbital angular momentum l.
fn l_of(channel: u32) -> u32 {
    return (channel + 1u) / 2u;
}

// The eigenvalue of l . sigma. Even channels have j = l + 1/2, and odd ones j = l - 1/2.
fn kappa_of(channel: u32) -> real {
    let l = real(l_of(channel));
    return select(-l - 1.0, l, channel % 2u == 0u);
}

// The number of particles that one level holds: 2j + 1.
fn degeneracy_of(channel: u32) -> real {
    return real(2u * (channel / 2u + 1u));
}
