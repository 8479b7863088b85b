// The structs and bindings that all of a network's passes share. Each struct has a twin of the same name in
// `sims/spiking/engine/`, which documents its members.
#include "common/dispatch.wgsl"
#include "spiking/fixed_point.wgsl"

// The most steps of one batch, and so the most windows.
const MAX_BATCH_STEPS = 4096u;

// The twin is in `constants.rs`.
struct Constants {
    drive_key: vec2<u32>,
    stimulus_key: vec2<u32>,
    neurons: u32,
    ring_slots: u32,
    channels: u32,
    min_delay: u32,
    target_bits: u32,
    delay_bits: u32,
    has_individual_weights: u32,
    settle_steps: u32,
    watched_neuron: u32,
    delivers_spikes: u32,
    rules: u32,
    terminals: u32,
    trial: u32,
    is_control: u32,
    recorded_potentials: u32,
    has_protocol: u32,
}

// The steps between two deliveries of spikes. The twin is in `gpu/buffers.rs`.
struct Window {
    first_step: u32,
    first_slot: u32,
    steps: u32,
    index: u32,
    steps_before: u32,
    event_stride: u32,
    reported_trials: u32,
    event_capacity: u32,
}

// The twin is in `neuron.rs`.
struct Neuron {
    potential: i32,
    excitatory_current: i32,
    inhibitory_current: i32,
    adaptation: i32,
    refractory_left: u32,
    clamps: u32,
}

// One neuron's spikes so far; `isi` is the interspike interval, in steps. The twin is in `spike_stats.rs`.
struct SpikeStats {
    hash: vec2<u32>,
    isi_square_sum: vec2<u32>,
    isi_sum: u32,
    last_spike: u32,
    spikes: u32,
    settled_spikes: u32,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> window: Window;

// Where a neuron's input lies in the ring buffer. `slot` may be up to one turn past its end.
fn ring_index(slot: u32, channel: u32, neuron: u32) -> u32 {
    let wrapped = select(slot, slot - constants.ring_slots, slot >= constants.ring_slots);
    return (wrapped * constants.channels + channel) * constants.neurons + neuron;
}
