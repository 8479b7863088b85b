// One step of one neuron. It mirrors `sims/spiking/engine/neuron.rs`, which documents the constants.
#include "spiking/adex.wgsl"

// Whether any population has conductances or is of adaptive exponential neurons. Others run faster without that code.
override HAS_CONDUCTANCES_OR_ADEX: bool = false;

const MIN_POTENTIAL: i32 = -250000000;
const MAX_CURRENT: i32 = 268435456;
const CONDUCTANCE_BITS: u32 = 27u;
const IZHIKEVICH_QUADRATIC: i32 = 1152921505;
const IZHIKEVICH_STEP: i32 = 429496730;

const LIF_DELTA = 0u;
const LIF_EXP = 1u;
const LIF_CONDUCTANCE = 2u;
const IZHIKEVICH = 3u;
const BURSTING = 4u;

// What an experiment does to a neuron in one step.
struct Stimulus {
    fires: bool,
    skips_refractory: bool,
    current: i32,
}

// Draws a Poisson count: the entries of the population's table that lie below the random word, taken four at a time.
fn external_spikes(population: u32, random_word: u32) -> i32 {
    var count = 0;
    for (var quad = 0; quad < 8 && count == 4 * quad; quad++) {
        count += dot(vec4<i32>(vec4(random_word) > populations[population].poisson_cdf[quad]), vec4(1));
    }
    return count;
}

// What the membrane's own currents, and any synaptic conductances, add to a leaky neuron's potential in a step.
fn membrane_change(population: Population, neuron: Neuron, bias: i32) -> i32 {
    var distance = bias - neuron.potential;
    var upswing = 0;
    if HAS_CONDUCTANCES_OR_ADEX && population.adex.upswing_slope != 0 {
        distance -= neuron.adaptation;
        upswing = adex_upswing(population.adex, neuron.potential);
    }
    if !HAS_CONDUCTANCES_OR_ADEX || population.kind != LIF_CONDUCTANCE {
        return mul_fixed(distance, population.decay) + upswing;
    }

    let conductances = vec2(u32(neuron.excitatory_current), u32(-neuron.inhibitory_current));
    let leak_conductance = u32(population.decay) >> (32u - CONDUCTANCE_BITS);
    let mean = mean_decay(leak_conductance + conductances.x + conductances.y);
    // The factors of 8 and 4 make up the five bits between a conductance and a fixed-point fraction.
    let distances = 4 * (population.reversals - neuron.potential);
    let excitation = mul_fixed(distances.x, 8 * i32(mul_factor(conductances.x, mean)));
    let inhibition = mul_fixed(distances.y, 8 * i32(mul_factor(conductances.y, mean)));
    let leak = mul_fixed(distance, i32(mul_factor(u32(population.decay), mean)));
    return leak + i32(mul_factor(u32(upswing), mean)) + excitation + inhibition;
}

// Advances a neuron by one step, and returns whether it fired. `input` is the excitation and the inhibition.
fn step_neuron(
    population: Population,
    neuron: ptr<function, Neuron>,
    input: vec2<i32>,
    random_word: u32,
    step: u32,
    stimulus: Stimulus,
) -> bool {
    let potential = (*neuron).potential;
    let excitatory_current = (*neuron).excitatory_current;
    let is_active = (*neuron).refractory_left == 0u;
    let bias = population.bias + stimulus.current;
    let has_conductances = HAS_CONDUCTANCES_OR_ADEX && population.kind == LIF_CONDUCTANCE;

    // The potential that the neuron reaches unless it is refractory.
    var integrated = 0;
    if population.kind == LIF_DELTA {
        integrated = potential + membrane_change(population, *neuron, bias) + input.x + input.y;
    } else if population.kind == LIF_EXP {
        let membrane = membrane_change(population, *neuron, bias);
        integrated = potential + membrane + excitatory_current + (*neuron).inhibitory_current;
    } else if has_conductances {
        integrated = potential + membrane_change(population, *neuron, bias);
    } else if population.kind == IZHIKEVICH {
        let quadratic = mul_fixed(8 * potential, mul_fixed(8 * potential, IZHIKEVICH_QUADRATIC));
        let recovery = mul_fixed(excitatory_current, IZHIKEVICH_STEP);
        // The shift is 5 v times the step.
        integrated = potential + quadratic + (potential >> 1u) + bias - recovery + input.x + input.y;
    } else if population.kind == BURSTING {
        integrated = potential + bias + input.x;
    }
    let passes_draw = population.kind < BURSTING || random_word <= population.firing_cutoff;
    let fires = (is_active && passes_draw && integrated >= population.threshold) || stimulus.fires;

    // The variables other than the potential.
    var refractory_steps = select(population.refractory_steps, 0u, stimulus.skips_refractory);
    var subthreshold = max(integrated, MIN_POTENTIAL);
    if HAS_CONDUCTANCES_OR_ADEX && population.adex.upswing_slope != 0 {
        adapt(population.adex, neuron, fires, step);
    }
    if population.kind == LIF_EXP || has_conductances {
        let is_emptied = population.resets_input != 0u && (fires || !is_active);
        let excitatory_left = decayed(excitatory_current, population.excitatory_decay, step);
        let inhibitory_left = decayed((*neuron).inhibitory_current, population.inhibitory_decay, step);
        let excitatory = select(excitatory_left + input.x, 0, is_emptied);
        let inhibitory = select(inhibitory_left + input.y, 0, is_emptied);
        (*neuron).excitatory_current = clamp(excitatory, -MAX_CURRENT, MAX_CURRENT);
        (*neuron).inhibitory_current = max(inhibitory, -MAX_CURRENT);
        let is_clamped = (*neuron).excitatory_current != excitatory || (*neuron).inhibitory_current != inhibitory;
        (*neuron).clamps += u32(is_clamped);
    } else if population.kind == IZHIKEVICH {
        // u' = a (b v - u)
        let u = excitatory_current;
        let next_u = u + mul_fixed(mul_fixed(potential, population.excitatory_decay) - u, population.decay);
        (*neuron).excitatory_current = min(next_u + select(0, population.adaptation, fires), MAX_CURRENT);
    } else if population.kind == BURSTING {
        let burst_spikes = excitatory_current;
        let ends_burst = burst_spikes + 1 == population.burst_limit;
        refractory_steps += select(0u, u32(population.adaptation), ends_burst);
        let next_burst_spikes = select(0, burst_spikes + 1, fires && !ends_burst);
        (*neuron).excitatory_current = select(burst_spikes, next_burst_spikes, is_active);
        // `decay` holds half the leak, since a fixed-point fraction must be under a half.
        subthreshold = min(subthreshold, MAX_CURRENT);
        subthreshold -= mul_fixed(2 * subthreshold, population.decay);
    }

    (*neuron).clamps += u32(is_active && integrated < MIN_POTENTIAL);
    (*neuron).potential = select(select(potential, subthreshold, is_active), population.reset, fires);
    (*neuron).refractory_left = select(max((*neuron).refractory_left, 1u) - 1u, refractory_steps, fires);
    return fires;
}
