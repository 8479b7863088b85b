// Potentiates each synapse with STDP onto a neuron that fired, by its source's trace. The rows here are by target.
// This is a pass of its own because clipping does not commute with the depression in `deliver_plastic.wgsl`.
#include "spiking/plasticity.wgsl"
#include "spiking/rows.wgsl"

// Pairs of a synapse's index and that of its source's terminal.
@group(0) @binding(5) var<storage, read> incoming: array<vec2<u32>>;
@group(0) @binding(6) var<storage, read> rules: array<Rule>;
@group(0) @binding(7) var<storage, read> terminals: array<Terminal>;
@group(0) @binding(8) var<storage, read_write> learnt: array<i32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let entries = fired_range(thread);
    for (var entry = entries.start; entry < entries.end; entry += shard.concurrent_rows) {
        let row = synapse_range(thread, fired.list[entry].x);
        for (var index = row.start; index < row.end; index += shard.threads_per_row) {
            let synapse = incoming[index].x;
            let terminal = incoming[index].y;
            let stdp = rules[rule_of_terminal(terminal)].stdp;
            let gain = mul_fixed(terminals[terminal].trace, stdp.potentiation);
            learnt[synapse] = clamp(learnt[synapse] + gain, 0, stdp.max_weight);
        }
    }
}
