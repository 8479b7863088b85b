// One touch of a brush, the twin of `sims/spiking/engine/touch.rs`.
#include "spiking/population.wgsl"

const OVERSHOOT: i32 = 20000000;

struct Touch {
    origin: vec3<f32>,
    radius: f32,
    direction: vec3<f32>,
    silence: u32,
}

@group(0) @binding(3) var<uniform> touch: Touch;
@group(0) @binding(4) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read_write> cells: array<Cell>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let neuron = item_index(thread);
    if neuron >= constants.neurons || length(cross(positions[neuron].xyz - touch.origin, touch.direction)) > touch.radius {
        return;
    }
    let own = population_of(neuron);
    cells[neuron].potential = select(populations[own].threshold + OVERSHOOT, populations[own].reset, touch.silence > 0u);
    cells[neuron].countdown = touch.silence;
}
