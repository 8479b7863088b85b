// Takes each neuron through a window with its state in registers, and lists it if it fired.
// Trusted: a window has at most 32 steps and no more than the ring has slots. The host sizes the list for every neuron,
// and a batch so that its steps and its events fit.
#include "numerics/random.wgsl"
#include "spiking/neuron.wgsl"

const HASH_KEY = 0x5eedcafeu;

struct Step {
    spikes: atomic<u32>,
    watched: i32,
}

struct Events {
    count: atomic<u32>,
    // Steps done within the batch, and the neuron.
    list: array<vec2<u32>>,
}

@group(0) @binding(3) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(4) var<storage, read_write> histories: array<History>;
@group(0) @binding(5) var<storage, read_write> ring: array<i32>;
// A neuron, and a bit for each step of the window in which it fired.
@group(0) @binding(6) var<storage, read_write> fired: array<vec2<u32>>;
// How many are listed, for each window of the batch.
@group(0) @binding(7) var<storage, read_write> listed: array<atomic<u32>>;
@group(0) @binding(8) var<storage, read_write> steps: array<Step>;
@group(0) @binding(9) var<storage, read_write> events: Events;

fn record(neuron: u32, offset: u32) {
    let step = window.first_step + offset + 1u;
    var history = histories[neuron];
    history.hash += threefry(vec2(HASH_KEY), vec2(step, neuron));
    if history.measured > 0u {
        let interval = step - history.last_spike;
        let square = wide_product(interval, interval);
        history.interval_squares += square;
        history.interval_squares.y += u32(history.interval_squares.x < square.x);
        history.intervals += interval;
    }
    history.measured += u32(step > constants.settle_steps);
    history.spikes += 1u;
    history.last_spike = step;
    histories[neuron] = history;

    atomicAdd(&steps[window.steps_before + offset].spikes, 1u);
    if neuron % window.event_stride == 0u {
        events.list[atomicAdd(&events.count, 1u)] = vec2(window.steps_before + offset + 1u, neuron);
    }
}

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
    let population = population_of(neuron);
    let own = populations[population];
    var cell = cells[neuron];
    var spikes = 0u;
    for (var offset = 0u; offset < window.steps; offset++) {
        var input = vec2(take_input(offset, 0u, neuron), 0);
        if constants.channels > 1u {
            input.y = take_input(offset, 1u, neuron);
        }
        let words = threefry(constants.drive_key, vec2(neuron, window.first_step + offset));
        input.x += own.drive_jump * external_spikes(population, words.x);
        spikes |= u32(step_cell(own, &cell, input, words.y, window.first_step + offset)) << offset;
        if neuron == constants.watched {
            steps[window.steps_before + offset].watched = cell.potential;
        }
    }
    // A network that learns has windows of one step.
    if constants.learning.heaviest > 0 {
        cell.trace = 2 * faded(cell.trace / 2, constants.learning.decay, window.first_step) + select(0, TRACE_UNIT + 1, spikes != 0u);
    }
    cells[neuron] = cell;

    if spikes != 0u {
        fired[atomicAdd(&listed[window.index], 1u)] = vec2(neuron, spikes);
    }
    for (; spikes != 0u; spikes &= spikes - 1u) {
        record(neuron, firstTrailingBit(spikes));
    }
}
