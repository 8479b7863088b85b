// The records that both solvers share, which `sims/nuclei/` documents. Every record is made of reals, so that one
// layout serves both precisions.

#include "common/dispatch.wgsl"
#include "numerics/real.wgsl"

const PI: real = 3.141592653589793;

const NEUTRONS = 0u;
const PROTONS = 1u;
const SPECIES_COUNT = 2u;

const RUNNING: real = 0.0;
const CONVERGED: real = 1.0;
const STALLED: real = 2.0;
const DIVERGED: real = 3.0;

struct Model {
    // b0 to b3, and their primed partners.
    b: vec4<real>,
    b_prime: vec4<real>,
    alpha: real,
    half_w0: real,
    tolerance: real,
    // How many earlier iterations the mixing uses.
    history_length: real,
}

struct Outcome {
    terms: array<real, 8>,
    fermi_levels: array<real, SPECIES_COUNT>,
    pairing: array<real, SPECIES_COUNT>,
    radii: array<real, SPECIES_COUNT>,
    energy: real,
    change: real,
    iterations: real,
    status: real,
}

var<workgroup> group_answer: bool;

// The first lane's answer, in a form that barriers may depend on.
fn workgroup_uniform(lane: u32, answer: bool) -> bool {
    if lane == 0u {
        group_answer = answer;
    }
    return workgroupUniformLoad(&group_answer);
}
