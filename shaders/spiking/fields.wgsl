// Computes the fields that the view can colour by, at the window's first step.
#include "spiking/pass.wgsl"

struct FieldScales {
    potential_scale: f32,
    flash_steps: f32,
    step_seconds: f32,
}

@group(0) @binding(2) var<uniform> scales: FieldScales;
@group(0) @binding(3) var<storage, read> neurons: array<Neuron>;
@group(0) @binding(4) var<storage, read> spike_stats: array<SpikeStats>;
@group(0) @binding(5) var<storage, read_write> activity: array<f32>;
@group(0) @binding(6) var<storage, read_write> voltage: array<f32>;
@group(0) @binding(7) var<storage, read_write> rate: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let neuron = item_index(thread);
    if neuron >= constants.neurons {
        return;
    }
    let stats = spike_stats[neuron];
    let steps_since_spike = f32(window.first_step - stats.last_spike);
    activity[neuron] = select(0.0, exp(-steps_since_spike / scales.flash_steps), stats.spikes > 0u);
    voltage[neuron] = f32(neurons[neuron].potential) * scales.potential_scale;
    rate[neuron] = f32(stats.spikes) / (scales.step_seconds * f32(max(window.first_step, 1u)));
}
