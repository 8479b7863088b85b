// What the network's passes share with `sims/spiking/`, which documents the members.

#include "common/dispatch.wgsl"

const DELAY_STEPS = 15u;
const MOST_WINDOWS = 256u;
const MOST_STEPS = MOST_WINDOWS * DELAY_STEPS;
const MILLIVOLT: i32 = 1000000;
const JUMP: i32 = MILLIVOLT / 10;
// A listed spike is its neuron, shifted up by this many bits, plus its step within the window.
const OFFSET_BITS = 4u;

struct Constants {
    poisson: array<vec4<u32>, 8>,
    drive_key: vec2<u32>,
    poisson_length: u32,
    decay: u32,
    neurons: u32,
    excitatory: u32,
    inhibitory_jump: i32,
    settle_steps: u32,
}

struct Window {
    first_step: u32,
    first_slot: u32,
    steps: u32,
    index: u32,
    event_stride: u32,
}

struct Cell {
    potential: i32,
    countdown: u32,
    clamps: u32,
}

struct History {
    hash: vec2<u32>,
    interval_squares: vec2<u32>,
    intervals: u32,
    last_spike: u32,
    spikes: u32,
    measured: u32,
}

struct Tally {
    events: atomic<u32>,
    window_spikes: array<atomic<u32>, MOST_WINDOWS>,
    step_spikes: array<atomic<u32>, MOST_STEPS>,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> window: Window;

// Where the input for a step of this window begins. That step's spikes go there too, for one delay later.
fn input_row(offset: u32) -> u32 {
    return (window.first_slot + offset) % DELAY_STEPS * constants.neurons;
}
