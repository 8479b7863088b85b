// The pairing window and one level's occupation, as in `sims/nuclei/pairing.rs`, which documents the constants.

#include "nuclei/types.wgsl"

const PAIRING_WINDOW: real = 5.0;
const WINDOW_DIFFUSENESS: real = 0.5;
const WINDOW_CUTOFF: real = 15.0;

struct PairedLevel {
    // The quasiparticle energy.
    energy: real,
    // The smaller of u^2 and v^2.
    smaller_amplitude: real,
    occupation: real,
}

fn windowed(value: real, height: real) -> real {
    return value / (1.0 + real_exp((height - PAIRING_WINDOW) / WINDOW_DIFFUSENESS));
}

// A level at `height` above the Fermi level, with the square of its own gap.
fn paired_level(height: real, squared_gap: real) -> PairedLevel {
    let energy = sqrt(height * height + squared_gap);
    // This form does not cancel.
    let smaller = squared_gap / (2.0 * energy * (energy + abs(height)));
    return PairedLevel(energy, smaller, select(1.0 - smaller, smaller, height > 0.0));
}
