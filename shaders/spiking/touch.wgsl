// Stimulates or silences the neurons under the brush. It mirrors `sims/spiking/engine/brush.rs`.
#include "spiking/population.wgsl"

const OVERSHOOT: i32 = 20000000;
const FRACTION_BITS: u32 = 12u;
const MAX_LENGTH: i32 = 32767;

struct Brush {
    axes: array<vec4<i32>, 2>,
    radius: i32,
    silence_steps: u32,
    padding: vec2<u32>,
}

@group(0) @binding(3) var<uniform> brush: Brush;
@group(0) @binding(4) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> neurons: array<Neuron>;

fn is_under_brush(position: vec3<f32>) -> bool {
    let point = vec3<i32>(position * f32(1u << FRACTION_BITS));
    let first = (dot(point, brush.axes[0].xyz) >> FRACTION_BITS) - brush.axes[0].w;
    let second = (dot(point, brush.axes[1].xyz) >> FRACTION_BITS) - brush.axes[1].w;
    let offset = min(abs(vec2(first, second)), vec2(MAX_LENGTH));
    return dot(offset, offset) <= brush.radius * brush.radius;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let neuron = item_index(thread);
    if neuron >= constants.neurons || !is_under_brush(positions[neuron].xyz) {
        return;
    }
    let population = population_of(neuron);
    let stimulated = populations[population].threshold + OVERSHOOT;
    neurons[neuron].potential = select(stimulated, populations[population].reset, brush.silence_steps > 0u);
    neurons[neuron].refractory_left = brush.silence_steps;
}
