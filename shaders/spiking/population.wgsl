// The populations, and which one a neuron belongs to.
#include "spiking/pass.wgsl"

struct Population {
    poisson: array<vec4<u32>, 8>,
    end: u32,
    kind: u32,
    threshold: i32,
    reset: i32,
    refractory: u32,
    bias: i32,
    drive_jump: i32,
    decay: i32,
    first_decay: i32,
    second_decay: i32,
    adaptation: i32,
    burst: i32,
    chance: u32,
    resets_input: u32,
}

@group(0) @binding(2) var<storage, read> populations: array<Population>;

fn population_of(neuron: u32) -> u32 {
    var index = 0u;
    while index + 1u < arrayLength(&populations) && neuron >= populations[index].end {
        index++;
    }
    return index;
}
