// What the passes over the synapses of the neurons that fired share. Consecutive threads walk one neuron's row
// together, so that their reads coalesce, and several rows are walked at once.
#include "spiking/pass.wgsl"

// The rows that one buffer of synapses holds.
struct Shard {
    first_row: u32,
    end_row: u32,
    first_synapse: u32,
    threads_per_row: u32,
    concurrent_rows: u32,
}

// What `update.wgsl` leaves, which documents the members.
struct Fired {
    counts: array<u32, MAX_BATCH_STEPS>,
    list: array<vec2<u32>>,
}

@group(0) @binding(2) var<uniform> shard: Shard;
@group(0) @binding(3) var<storage, read> fired: Fired;
@group(0) @binding(4) var<storage, read> row_starts: array<u32>;

// The indices that one thread takes, at a stride that the caller knows.
struct Range {
    start: u32,
    end: u32,
}

// The entries of `fired.list` that this thread works on, at a stride of `shard.concurrent_rows`.
fn fired_range(thread: Thread) -> Range {
    let start = item_index(thread) / shard.threads_per_row;
    return Range(start, select(0u, fired.counts[window.index], start < shard.concurrent_rows));
}

// The synapses of a row that this thread takes, at a stride of `shard.threads_per_row`.
// Empty if another shard holds the row.
fn synapse_range(thread: Thread, row: u32) -> Range {
    if row < shard.first_row || row >= shard.end_row {
        return Range(0u, 0u);
    }
    let start = row_starts[row] + item_index(thread) % shard.threads_per_row;
    return Range(start - shard.first_synapse, row_starts[row + 1u] - shard.first_synapse);
}
