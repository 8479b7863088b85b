// Adds a window's spikes to their targets' input. A workgroup walks one source's row at a time.
// Integer sums commute, so the order of the list does not matter.

#include "spiking/pass.wgsl"

@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read> targets: array<u32>;
@group(0) @binding(4) var<storage, read> spikes: array<u32>;
@group(0) @binding(5) var<storage, read_write> tally: Tally;
@group(0) @binding(6) var<storage, read_write> input: array<atomic<i32>>;

var<workgroup> listed: u32;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if thread.lane == 0u {
        listed = atomicLoad(&tally.window_spikes[window.index]);
    }
    let count = workgroupUniformLoad(&listed);
    for (var index = thread.group.x; index < count; index += thread.groups.x) {
        let source = spikes[index] >> OFFSET_BITS;
        let row = input_row(extractBits(spikes[index], 0u, OFFSET_BITS));
        let jump = select(constants.inhibitory_jump, JUMP, source < constants.excitatory);
        let end = starts[source + 1u];
        for (var synapse = starts[source] + thread.lane; synapse < end; synapse += GROUP_SIZE) {
            atomicAdd(&input[row + targets[synapse]], jump);
        }
    }
}
