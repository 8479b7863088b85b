// Takes each neuron through a window with its state in registers, and lists it if it fired.
#include "numerics/random.wgsl"
#include "spiking/neuron.wgsl"
#include "spiking/protocol.wgsl"

const HASH_KEY = 0x5eedcafeu;
const EVENT_STEP_BITS = 16u;

// Whether the run has a protocol or several trials. Others run faster without that code.
override IS_EXPERIMENT: bool = false;

struct Fired {
    // The length of `list`, for each window of the batch.
    counts: array<atomic<u32>, MAX_BATCH_STEPS>,
    // Each neuron that fired in the latest window, and a bit for each step in which it sends a spike.
    list: array<vec2<u32>>,
}

struct Events {
    count: atomic<u32>,
    // The steps done within the batch, with the trial in the upper bits, and the neuron.
    list: array<vec2<u32>>,
}

@group(0) @binding(3) var<storage, read_write> neurons: array<Neuron>;
@group(0) @binding(4) var<storage, read_write> spike_stats: array<SpikeStats>;
@group(0) @binding(5) var<storage, read_write> ring: array<i32>;
@group(0) @binding(6) var<storage, read_write> fired: Fired;
// For each step of the batch, its spikes and then the potentials that it records.
@group(0) @binding(7) var<storage, read_write> step_records: array<atomic<i32>>;
@group(0) @binding(8) var<storage, read_write> events: Events;
@group(0) @binding(9) var<storage, read> protocol: array<u32>;

// Where the record of the window's step number `offset` starts.
fn record_start(offset: u32) -> u32 {
    return (window.steps_before + offset) * (1u + constants.recorded_potentials);
}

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

    if !IS_EXPERIMENT || constants.is_control == 0u {
        atomicAdd(&step_records[record_start(offset)], 1);
    }
    if neuron % window.event_stride == 0u && constants.trial < window.reported_trials {
        let index = atomicAdd(&events.count, 1u);
        if index < window.event_capacity {
            events.list[index] = vec2((constants.trial << EVENT_STEP_BITS) | (window.steps_before + offset + 1u), neuron);
        }
    }
}

// What `effect` does to `neuron` in the window's step number `offset`.
fn stimulus_in_step(effect: Effect, neuron: u32, offset: u32) -> Stimulus {
    var fires = ((effect.timed_spikes >> offset) & 1u) == 1u;
    if effect.probability != 0u {
        let word = threefry(constants.stimulus_key, vec2(neuron, window.first_step + offset)).x;
        fires = fires || (word >> (32u - PROBABILITY_BITS)) < effect.probability;
    }
    return Stimulus(fires, effect.probability != 0u, effect.current);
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
    let needs_random_words = !IS_EXPERIMENT || population.poisson_cdf[0].x < 0xffffffffu || population.kind >= BURSTING;
    let is_first_trial = !IS_EXPERIMENT || constants.trial == 0u;
    var effect = Effect();
    if IS_EXPERIMENT {
        effect = effect_on(neuron);
    }

    var state = neurons[neuron];
    var spike_mask = 0u;
    for (var offset = 0u; offset < window.steps; offset++) {
        let step = window.first_step + offset;
        var input = vec2(take_input(offset, 0u, neuron), 0);
        // With conductances, a branch on a uniform makes Mesa 22's lavapipe compile and leak this shader at every
        // dispatch. Taking a single channel twice is harmless, since it has just been cleared.
        if HAS_CONDUCTANCES_OR_ADEX || constants.channels > 1u {
            input.y = take_input(offset, constants.channels - 1u, neuron);
        }
        var random_words = vec2(0u);
        if needs_random_words {
            random_words = threefry(constants.drive_key, vec2(neuron, step));
            input.x += population.drive_weight * external_spikes(population_index, random_words.x);
        }
        let stimulus = stimulus_in_step(effect, neuron, offset);
        spike_mask |= u32(step_neuron(population, &state, input, random_words.y, step, stimulus)) << offset;

        if is_first_trial && neuron == constants.watched_neuron {
            atomicStore(&step_records[record_start(offset) + 1u], state.potential);
        }
        if is_first_trial && effect.recorded_as != 0u {
            atomicStore(&step_records[record_start(offset) + 1u + effect.recorded_as], state.potential);
        }
    }
    neurons[neuron] = state;

    if spike_mask != 0u {
        // A silenced neuron is listed, since the synapses onto it still learn.
        let sent_mask = select(spike_mask, 0u, effect.is_silenced);
        fired.list[atomicAdd(&fired.counts[window.index], 1u)] = vec2(neuron, sent_mask);
    }
    for (; spike_mask != 0u; spike_mask &= spike_mask - 1u) {
        record_spike(neuron, firstTrailingBit(spike_mask));
    }
}
