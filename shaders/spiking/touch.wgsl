// One touch of a brush, the twin of `sims/spiking/engine/touch.rs`.
#include "spiking/population.wgsl"

const OVERSHOOT: i32 = 20000000;
const FRACTION_BITS: u32 = 12u;
const MAX_LENGTH: i32 = 32767;

struct Touch {
    axes: array<vec4<i32>, 2>,
    radius: i32,
    silence: u32,
    padding: vec2<u32>,
}

@group(0) @binding(3) var<uniform> touch: Touch;
@group(0) @binding(4) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> cells: array<Cell>;

fn is_under_brush(position: vec3<f32>) -> bool {
    let point = vec3<i32>(position * f32(1u << FRACTION_BITS));
    let first = (dot(point, touch.axes[0].xyz) >> FRACTION_BITS) - touch.axes[0].w;
    let second = (dot(point, touch.axes[1].xyz) >> FRACTION_BITS) - touch.axes[1].w;
    let offset = min(abs(vec2(first, second)), vec2(MAX_LENGTH));
    return dot(offset, offset) <= touch.radius * touch.radius;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let neuron = item_index(thread);
    if neuron >= constants.neurons || !is_under_brush(positions[neuron].xyz) {
        return;
    }
    let own = population_of(neuron);
    cells[neuron].potential = select(populations[own].threshold + OVERSHOOT, populations[own].reset, touch.silence > 0u);
    cells[neuron].countdown = touch.silence;
}
