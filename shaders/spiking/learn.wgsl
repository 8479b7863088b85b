// Strengthens each synapse onto a neuron that fired, by its source's trace. The rows here are by target.
// This is a pass of its own because clipping does not commute with the weakening in `deliver.wgsl`.
#include "spiking/teams.wgsl"

// A synapse, and its source.
@group(0) @binding(8) var<storage, read> incoming: array<vec2<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let entries = entries_of(thread);
    for (var entry = entries.x; entry < entries.y; entry += shard.teams) {
        let own = synapses_of(thread, fired[entry].x);
        for (var index = own.x; index < own.y; index += shard.team_size) {
            let gain = scale(cells[incoming[index].y].trace, constants.learning.gain);
            weights[incoming[index].x] = min(weights[incoming[index].x] + gain, constants.learning.heaviest);
        }
    }
}
