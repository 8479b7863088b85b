// What an experiment does to a neuron in the window. It mirrors `sims/spiking/engine/protocol.rs`, which describes the
// array `protocol`. The shader that includes this file binds that array.
#include "spiking/pass.wgsl"

const TREATMENT_WORDS = 4u;
const PROBABILITY_BITS = 31u;

const RATE = 0u;
const CURRENT = 1u;
const SILENCE = 2u;
const RECORD = 3u;
const TIMES = 4u;

struct Effect {
    timed_spikes: u32,
    probability: u32,
    current: i32,
    is_silenced: bool,
    recorded_as: u32,
}

// A bit for each step of the window that is among the rising words of `protocol` from `start` up to `end`.
fn timed_spikes(start: u32, end: u32) -> u32 {
    var low = start;
    var high = end;
    while low < high {
        let middle = (low + high) / 2u;
        if protocol[middle] < window.first_step {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }

    var mask = 0u;
    for (var index = low; index < end; index++) {
        let offset = protocol[index] - window.first_step;
        if offset >= window.steps {
            break;
        }
        mask |= 1u << offset;
    }
    return mask;
}

fn effect_on(neuron: u32) -> Effect {
    var effect = Effect();
    if constants.has_protocol == 0u {
        return effect;
    }
    let list = protocol[neuron];
    let count = select(protocol[list], 0u, list == 0u);
    for (var index = 0u; index < count; index++) {
        let first_word = list + 1u + TREATMENT_WORDS * index;
        let kind = protocol[first_word];
        let start = protocol[first_word + 1u];
        let end = protocol[first_word + 2u];
        let value = protocol[first_word + 3u];
        if kind == TIMES {
            effect.timed_spikes |= timed_spikes(start, end);
        } else if start <= window.first_step && window.first_step < end {
            effect.probability += select(0u, value, kind == RATE);
            effect.current += select(0, bitcast<i32>(value), kind == CURRENT);
            effect.is_silenced = effect.is_silenced || kind == SILENCE;
            effect.recorded_as = select(effect.recorded_as, value, kind == RECORD);
        }
    }
    return effect;
}
