// Synapses that change with use. It mirrors `sims/spiking/engine/plasticity.rs`, which documents the structs.
// The shader that includes this file binds the array `rules`.
#include "spiking/pass.wgsl"

// The fixed-point value of a trace of 1.
const TRACE_UNIT: i32 = 1048576;

struct Stdp {
    source_decay: i32,
    target_decay: i32,
    potentiation: i32,
    depression: i32,
    max_weight: i32,
    gain: u32,
}

struct ShortTerm {
    utilisation: u32,
    recovery: u32,
    facilitation: u32,
}

struct Rule {
    sources: vec2<u32>,
    targets: vec2<u32>,
    codes: vec2<u32>,
    first_terminal: u32,
    sign: i32,
    stdp: Stdp,
    short_term: ShortTerm,
}

struct Terminal {
    trace: i32,
    utilisation: u32,
    resources: u32,
    last_spike: u32,
}

fn source_terminal(rule: Rule, source: u32) -> u32 {
    return rule.first_terminal + source - rule.sources.x;
}

fn target_terminal(rule: Rule, neuron: u32) -> u32 {
    return source_terminal(rule, rule.sources.y) + neuron - rule.targets.x;
}

// The index of the rule that the terminal with this index belongs to.
fn rule_of_terminal(terminal: u32) -> u32 {
    var index = 0u;
    for (var later = 1u; later < constants.rules; later++) {
        index += u32(rules[later].first_terminal <= terminal);
    }
    return index;
}

// The index of the rule whose synapses have this weight code, or the number of rules if there is none.
fn rule_of_code(code: u32) -> u32 {
    for (var index = 0u; index < constants.rules; index++) {
        if rules[index].codes.x <= code && code < rules[index].codes.y {
            return index;
        }
    }
    return constants.rules;
}
