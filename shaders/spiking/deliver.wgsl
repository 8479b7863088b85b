// Adds a window's spikes to their targets' future input.
#include "spiking/send.wgsl"

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let entries = fired_range(thread);
    for (var entry = entries.start; entry < entries.end; entry += shard.concurrent_rows) {
        let row = synapse_range(thread, fired.list[entry].x);
        for (var synapse = row.start; synapse < row.end; synapse += shard.threads_per_row) {
            let word = synapses[synapse];
            let weight = weights[select(code_of(word), synapse, constants.has_individual_weights != 0u)];
            send(word, weight, fired.list[entry].y);
        }
    }
}
