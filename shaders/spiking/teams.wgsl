// Passes over the neurons that fired. A team of threads walks one neuron's row of synapses at a time.
#include "spiking/pass.wgsl"

// The rows that one buffer of synapses holds.
struct Shard {
    first_row: u32,
    end_row: u32,
    first_synapse: u32,
    team_size: u32,
    teams: u32,
}

@group(0) @binding(2) var<uniform> shard: Shard;
@group(0) @binding(3) var<storage, read> fired: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read> listed: array<u32>;
@group(0) @binding(5) var<storage, read> starts: array<u32>;
@group(0) @binding(6) var<storage, read> cells: array<Cell>;
@group(0) @binding(7) var<storage, read_write> weights: array<i32>;

// The entries of the list that this thread's team takes: the first, and the end.
fn entries_of(thread: Thread) -> vec2<u32> {
    let team = item_index(thread) / shard.team_size;
    return vec2(team, select(0u, listed[window.index], team < shard.teams));
}

// The synapses of a row that this thread takes: the first, and the end. None if another shard holds the row.
fn synapses_of(thread: Thread, row: u32) -> vec2<u32> {
    if row < shard.first_row || row >= shard.end_row {
        return vec2(0u);
    }
    return vec2(starts[row] + item_index(thread) % shard.team_size, starts[row + 1u]) - shard.first_synapse;
}
