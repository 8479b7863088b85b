// Takes each neuron through a window with its state in registers, and lists it if it fired.
// The twin of `sims/spiking/neuron.rs`.

#include "numerics/random.wgsl"
#include "spiking/pass.wgsl"

const THRESHOLD: i32 = 20 * MILLIVOLT;
const RESET: i32 = 10 * MILLIVOLT;
const FLOOR: i32 = -1000 * MILLIVOLT;
const REFRACTORY_STEPS = 20u;
const HASH_KEY = 0x5eedcafeu;

@group(0) @binding(2) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(3) var<storage, read_write> histories: array<History>;
@group(0) @binding(4) var<storage, read_write> input: array<i32>;
@group(0) @binding(5) var<storage, read_write> spikes: array<u32>;
@group(0) @binding(6) var<storage, read_write> tally: Tally;
@group(0) @binding(7) var<storage, read_write> events: array<vec2<u32>>;

// The low and high words of a product, from four 16-bit partial products.
fn wide_product(a: u32, b: u32) -> vec2<u32> {
    let lowest = (a & 0xffffu) * (b & 0xffffu);
    let first_cross = (a >> 16u) * (b & 0xffffu) + (lowest >> 16u);
    let second_cross = (a & 0xffffu) * (b >> 16u) + (first_cross & 0xffffu);
    return vec2(a * b, (a >> 16u) * (b >> 16u) + (first_cross >> 16u) + (second_cross >> 16u));
}

// -potential * decay / 2^32, rounded half up.
fn leak(potential: i32) -> i32 {
    let product = wide_product(bitcast<u32>(-potential), constants.decay);
    // Read as unsigned, a negative factor is 2^32 too large.
    let high = product.y - select(0u, constants.decay, potential > 0);
    return bitcast<i32>(high + (product.x >> 31u));
}

fn external_spikes(neuron: u32, step: u32) -> i32 {
    let word = threefry(constants.drive_key, vec2(neuron, step)).x;
    var passed = vec4(0);
    for (var entries = 0u; 4u * entries < constants.poisson_length; entries++) {
        passed += vec4<i32>(vec4(word) > constants.poisson[entries]);
    }
    return passed.x + passed.y + passed.z + passed.w;
}

fn record(neuron: u32, step: u32) {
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
}

fn announce(neuron: u32, offset: u32) {
    let step_in_batch = window.index * DELAY_STEPS + offset;
    spikes[atomicAdd(&tally.window_spikes[window.index], 1u)] = (neuron << OFFSET_BITS) | offset;
    atomicAdd(&tally.step_spikes[step_in_batch], 1u);
    if neuron % window.event_stride == 0u {
        events[atomicAdd(&tally.events, 1u)] = vec2(step_in_batch + 1u, neuron);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let neuron = item_index(thread);
    if neuron >= constants.neurons {
        return;
    }
    var cell = cells[neuron];
    for (var offset = 0u; offset < window.steps; offset++) {
        let slot = input_row(offset) + neuron;
        let arriving = input[slot] + JUMP * external_spikes(neuron, window.first_step + offset);
        input[slot] = 0;
        let free = cell.potential + leak(cell.potential) + arriving;
        if cell.countdown > 0u {
            cell.countdown -= 1u;
        } else if free >= THRESHOLD {
            cell.potential = RESET;
            cell.countdown = REFRACTORY_STEPS;
        } else {
            cell.potential = max(free, FLOOR);
            cell.clamps += u32(free < FLOOR);
        }
    }
    cells[neuron] = cell;

    // A window is shorter than the refractory time, so the countdown tells whether and when the neuron fired.
    if cell.countdown + window.steps > REFRACTORY_STEPS {
        let done = cell.countdown + window.steps - REFRACTORY_STEPS;
        record(neuron, window.first_step + done);
        announce(neuron, done - 1u);
    }
}
