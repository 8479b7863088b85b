// The fields that the view can colour by, at the window's first step.
#include "spiking/pass.wgsl"

struct Display {
    per_potential: f32,
    flash_steps: f32,
    step_seconds: f32,
}

@group(0) @binding(2) var<uniform> display: Display;
@group(0) @binding(3) var<storage, read> cells: array<Cell>;
@group(0) @binding(4) var<storage, read> histories: array<History>;
@group(0) @binding(5) var<storage, read_write> activity: array<f32>;
@group(0) @binding(6) var<storage, read_write> voltage: array<f32>;
@group(0) @binding(7) var<storage, read_write> rate: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let neuron = item_index(thread);
    if neuron >= constants.neurons {
        return;
    }
    let history = histories[neuron];
    let age = f32(window.first_step - history.last_spike);
    activity[neuron] = select(0.0, exp(-age / display.flash_steps), history.spikes > 0u);
    voltage[neuron] = f32(cells[neuron].potential) * display.per_potential;
    rate[neuron] = f32(history.spikes) / (display.step_seconds * f32(max(window.first_step, 1u)));
}
