// The populations' coefficients, and which population a neuron belongs to.
#include "spiking/pass.wgsl"

// The twin is in `adex.rs`.
struct Adex {
    upswing_onset: i32,
    upswing_slope: i32,
    rest: i32,
    coupling: i32,
    decay: i32,
    jump: i32,
}

// The twin is in `neuron.rs`.
struct Population {
    poisson_cdf: array<vec4<u32>, 8>,
    adex: Adex,
    reversals: vec2<i32>,
    end: u32,
    kind: u32,
    threshold: i32,
    reset: i32,
    refractory_steps: u32,
    bias: i32,
    drive_weight: i32,
    decay: i32,
    excitatory_decay: i32,
    inhibitory_decay: i32,
    adaptation: i32,
    burst_limit: i32,
    firing_cutoff: u32,
    resets_input: u32,
}

@group(0) @binding(2) var<storage, read> populations: array<Population>;

fn population_of(neuron: u32) -> u32 {
    var index = 0u;
    while neuron >= populations[index].end && populations[index].end < constants.neurons {
        index++;
    }
    return index;
}
