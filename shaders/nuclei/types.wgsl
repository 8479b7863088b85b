// The sizes and records of `sims/nuclei/`. Every record is made of reals, so that one layout serves both precisions.

#include "common/dispatch.wgsl"
#include "numerics/real.wgsl"

const POINTS = 64u;
const SPACING: real = 0.25;
const PI: real = 3.141592653589793;

const NEUTRONS = 0u;
const PROTONS = 1u;
const SPECIES = 2u;
// A nucleus has a matrix for each species and channel, and a site for each species and point.
const CHANNELS = 17u;
const SIDE = 16u;
const MATRICES = SPECIES * CHANNELS;
const SITES = SPECIES * POINTS;

const RUNNING: real = 0.0;
const CONVERGED: real = 1.0;
const STALLED: real = 2.0;
const DIVERGED: real = 3.0;

struct Nucleus {
    counts: array<real, SPECIES>,
    // Zero for a magic number.
    gaps: array<real, SPECIES>,
    kinetic: real,
    basis: real,
    measured: real,
}

struct Outcome {
    terms: array<real, 8>,
    fermi_levels: array<real, SPECIES>,
    pairing: array<real, SPECIES>,
    radii: array<real, SPECIES>,
    energy: real,
    change: real,
    iterations: real,
    status: real,
}

fn radius_of(point: u32) -> real {
    return (real(point) + 0.5) * SPACING;
}

// The orbital angular momentum l.
fn momentum_of(channel: u32) -> u32 {
    return (channel + 1u) / 2u;
}

// Even channels have j = l + 1/2, and odd ones j = l - 1/2.
fn kappa_of(channel: u32) -> real {
    let momentum = real(momentum_of(channel));
    return select(-momentum - 1.0, momentum, channel % 2u == 0u);
}

// 2j + 1.
fn capacity_of(channel: u32) -> real {
    return real(2u * (channel / 2u + 1u));
}
