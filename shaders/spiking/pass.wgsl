// What the network's passes share with `sims/spiking/engine/`, which documents the members.
#include "common/dispatch.wgsl"
#include "spiking/arithmetic.wgsl"

const TRACE_UNIT: i32 = 1048576;

struct Learning {
    decay: i32,
    gain: i32,
    loss: i32,
    heaviest: i32,
}

struct Constants {
    learning: Learning,
    drive_key: vec2<u32>,
    neurons: u32,
    slots: u32,
    channels: u32,
    shortest_delay: u32,
    target_bits: u32,
    delay_bits: u32,
    has_own_weights: u32,
    settle_steps: u32,
    watched: u32,
    delivers: u32,
}

struct Window {
    first_step: u32,
    first_slot: u32,
    steps: u32,
    index: u32,
    steps_before: u32,
    event_stride: u32,
}

struct Cell {
    potential: i32,
    first: i32,
    second: i32,
    trace: i32,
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

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> window: Window;

// Where a neuron's input lies in the ring. `slot` may be up to one turn past the ring's end.
fn ring_index(slot: u32, channel: u32, neuron: u32) -> u32 {
    let wrapped = select(slot, slot - constants.slots, slot >= constants.slots);
    return (wrapped * constants.channels + channel) * constants.neurons + neuron;
}
