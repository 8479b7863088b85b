// What the adaptive exponential neuron adds to a leaky one. It mirrors `sims/spiking/engine/adex.rs`.
#include "spiking/population.wgsl"

const MAX_UPSWING_EXPONENT: i32 = 1835008;
const MAX_ADAPTATION: i32 = 536870912;
const COUPLING_SCALE: i32 = 16;
const MAX_PULL: i32 = 2 * MAX_ADAPTATION / COUPLING_SCALE;

// What the exponential term adds to this potential in a step.
fn adex_upswing(adex: Adex, potential: i32) -> i32 {
    let exponent = mul_fixed(potential - adex.upswing_onset, adex.upswing_slope);
    return select(i32(whole_exp2(u32(clamp(exponent, 0, MAX_UPSWING_EXPONENT)))), 0, exponent < 0);
}

// Takes a neuron's adaptation through a step. Its potential must still be that of the step's start.
fn adapt(adex: Adex, neuron: ptr<function, Neuron>, fires: bool, step: u32) {
    let adaptation = (*neuron).adaptation;
    let pull = mul_fixed((*neuron).potential - adex.rest, adex.coupling);
    let goal = COUPLING_SCALE * clamp(pull, -MAX_PULL, MAX_PULL);
    let next = goal + decayed(adaptation - goal, adex.decay, step) + select(0, adex.jump, fires);
    (*neuron).adaptation = clamp(next, -MAX_ADAPTATION, MAX_ADAPTATION);
    (*neuron).clamps += u32(abs(pull) > MAX_PULL || abs(next) > MAX_ADAPTATION);
}
