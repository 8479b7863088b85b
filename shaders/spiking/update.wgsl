// Takes each neuron through a window with its state in registers, and lists it if it fired.
#include "numerics/random.wgsl"
#include "spiking/neuron.wgsl"

const HASH_KEY = 0x5eedcafeu;

struct StepRecord {
    spikes: atomic<u32>,
    watched_potential: i32,
}

struct Events {
    count: atomic<u32>,
    // Pairs of the steps done within the batch and the neuron.
    list: array<vec2<u32>>,
}

@group(0) @binding(3) var<storage, read_write> neurons: array<Neuron>;
@group(0) @binding(4) var<storage, read_write> spike_stats: array<SpikeStats>;
@group(0) @binding(5) var<storage, read_write> ring: array<i32>;
// A neuron, and a bit for each step of the window in which it fired.
@group(0) @binding(6) var<storage, read_write> fired: array<vec2<u32>>;
// The length of `fired`, for each window of the batch.
@group(0) @binding(7) var<storage, read_write> fired_counts: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> step_records: array<StepRecord>;
@group(0) @binding(9) var<storage, read_write> events: Events;

// Adds a spike in the window's step number `offset` to the neuron's statistics, the series and the events.
fn record_spike(neuron: u32, offset: u32) {
    let step = window.first_step + offset + 1u;
    var stats = spike_stats[neuron];
    stats.hash += threefry(vec2(HASH_KEY), vec2(step, neuron));
    if stats.settled_spikes > 0u {
        let interval = step - stats.last_spike;
        let square = wide_product(interval, interval);
        stats.isi_square_sum += square;
        stats.isi_square_sum.y += u32(stats.isi_square_sum.x < square.x);
        stats.isi_sum += interval;
    }
    stats.settled_spikes += u32(step > constants.settle_steps);
    stats.spikes += 1u;
    stats.last_spike = step;
    spike_stats[neuron] = stats;

    atomicAdd(&step_records[window.steps_before + offset].spikes, 1u);
    if neuron % window.event_stride == 0u {
        events.list[atomicAdd(&events.count, 1u)] = vec2(window.steps_before + offset + 1u, neuron);
    }
}

// Reads and clears a neuron's input for the window's step number `offset`.
fn take_input(offset: u32, channel: u32, neuron: u32) -> i32 {
    let index = ring_index(window.first_slot + offset, channel, neuron);
    let input = ring[index];
    if input != 0 {
        ring[index] = 0;
    }
    return input;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let neuron = item_index(thread);
    if neuron >= constants.neurons {
        return;
    }

    let population_index = population_of(neuron);
    let population = populations[population_index];
    var state = neurons[neuron];
    var spike_mask = 0u;
    for (var offset = 0u; offset < window.steps; offset++) {
        var input = vec2(take_input(offset, 0u, neuron), 0);
        if constants.channels > 1u {
            input.y = take_input(offset, 1u, neuron);
        }
        let random_words = threefry(constants.drive_key, vec2(neuron, window.first_step + offset));
        input.x += population.drive_weight * external_spikes(population_index, random_words.x);
        spike_mask |= u32(step_neuron(population, &state, input, random_words.y, window.first_step + offset)) << offset;
        if neuron == constants.watched_neuron {
            step_records[window.steps_before + offset].watched_potential = state.potential;
        }
    }

    // A plastic network has windows of one step.
    if constants.stdp.max_weight > 0 {
        let decayed_trace = 2 * decayed(state.trace / 2, constants.stdp.trace_decay, window.first_step);
        state.trace = decayed_trace + select(0, TRACE_UNIT + 1, spike_mask != 0u);
    }
    neurons[neuron] = state;

    if spike_mask != 0u {
        fired[atomicAdd(&fired_counts[window.index], 1u)] = vec2(neuron, spike_mask);
    }
    for (; spike_mask != 0u; spike_mask &= spike_mask - 1u) {
        record_spike(neuron, firstTrailingBit(spike_mask));
    }
}
