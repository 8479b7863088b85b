// Potentiates each synapse onto a neuron that fired, by its source's trace. The rows here are by target.
// This is a pass of its own because clipping does not commute with the depression in `deliver.wgsl`.
#include "spiking/rows.wgsl"

// Pairs of a synapse's index and its source.
@group(0) @binding(8) var<storage, read> incoming: array<vec2<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let entries = fired_range(thread);
    for (var entry = entries.start; entry < entries.end; entry += shard.concurrent_rows) {
        let row = synapse_range(thread, fired[entry].x);
        for (var index = row.start; index < row.end; index += shard.threads_per_row) {
            let synapse = incoming[index].x;
            let source = incoming[index].y;
            let gain = mul_fixed(neurons[source].trace, constants.stdp.potentiation);
            weights[synapse] = min(weights[synapse] + gain, constants.stdp.max_weight);
        }
    }
}
