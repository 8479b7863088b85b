// One step of one neuron, the twin of `sims/spiking/engine/neuron.rs`.
#include "spiking/population.wgsl"

const FLOOR: i32 = -250000000;
const LARGEST_CURRENT: i32 = 268435456;
const QUADRATIC: i32 = 1152921505;
const TENTH: i32 = 429496730;

const JUMPING = 0u;
const FLOWING = 1u;
const IZHIKEVICH = 2u;
const BURSTING = 3u;

fn external_spikes(population: u32, word: u32) -> i32 {
    var count = 0;
    for (var entries = 0; entries < 8 && count == 4 * entries; entries++) {
        count += dot(vec4<i32>(vec4(word) > populations[population].poisson[entries]), vec4(1));
    }
    return count;
}

// Returns whether it fired.
fn step_cell(own: Population, cell: ptr<function, Cell>, input: vec2<i32>, word: u32, step: u32) -> bool {
    let potential = (*cell).potential;
    let first = (*cell).first;
    let is_free = (*cell).countdown == 0u;
    var free = 0;
    if own.kind == JUMPING {
        free = potential + scale(own.bias - potential, own.decay) + input.x + input.y;
    } else if own.kind == FLOWING {
        free = potential + scale(own.bias - potential, own.decay) + first + (*cell).second;
    } else if own.kind == IZHIKEVICH {
        let square = scale(8 * potential, scale(8 * potential, QUADRATIC));
        free = potential + square + (potential >> 1u) + own.bias - scale(first, TENTH) + input.x + input.y;
    } else if own.kind == BURSTING {
        free = potential + own.bias + input.x;
    }
    let fires = is_free && (own.kind < BURSTING || word <= own.chance) && free >= own.threshold;
    var rest = own.refractory;
    var settled = max(free, FLOOR);
    if own.kind == FLOWING {
        let is_emptied = own.resets_input != 0u && (fires || !is_free);
        let next_first = select(faded(first, own.first_decay, step) + input.x, 0, is_emptied);
        let next_second = select(faded((*cell).second, own.second_decay, step) + input.y, 0, is_emptied);
        (*cell).first = clamp(next_first, -LARGEST_CURRENT, LARGEST_CURRENT);
        (*cell).second = max(next_second, -LARGEST_CURRENT);
        (*cell).clamps += u32((*cell).first != next_first || (*cell).second != next_second);
    } else if own.kind == IZHIKEVICH {
        let recovery = first + scale(scale(potential, own.first_decay) - first, own.decay);
        (*cell).first = min(recovery + select(0, own.adaptation, fires), LARGEST_CURRENT);
    } else if own.kind == BURSTING {
        let is_full = first + 1 == own.burst;
        rest += select(0u, u32(own.adaptation), is_full);
        (*cell).first = select(first, select(0, first + 1, fires && !is_full), is_free);
        settled = min(settled, LARGEST_CURRENT);
        settled -= scale(2 * settled, own.decay);
    }
    (*cell).clamps += u32(is_free && free < FLOOR);
    (*cell).potential = select(select(potential, settled, is_free), own.reset, fires);
    (*cell).countdown = select(max((*cell).countdown, 1u) - 1u, rest, fires);
    return fires;
}
