// Sampling, second pass, in one workgroup: totals the energy, finds the front and clears the histogram.

#include "common/reduce.wgsl"
#include "water/pass.wgsl"

const SAMPLE_SLOTS = 64u;
const STEPS_PER_SAMPLE = 5u;
const BINS_PER_THREAD = FRONT_BINS / GROUP_SIZE;

@group(0) @binding(2) var<storage, read> energies: array<f32>;
@group(0) @binding(3) var<storage, read_write> histogram: array<u32, FRONT_BINS>;
@group(0) @binding(4) var<storage, read_write> samples: array<Sample, SAMPLE_SLOTS>;

var<workgroup> thread_counts: array<u32, GROUP_SIZE>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let first_bin = thread.lane * BINS_PER_THREAD;
    var count = 0u;
    for (var bin = first_bin; bin < first_bin + BINS_PER_THREAD; bin++) {
        count += histogram[bin];
    }
    thread_counts[thread.lane] = count;
    workgroupBarrier();

    // The front is the farthest bin with at least `front_rank` particles in it or beyond it.
    var beyond = 0u;
    for (var lane = thread.lane + 1u; lane < GROUP_SIZE; lane++) {
        beyond += thread_counts[lane];
    }
    var front_bin = 0u;
    for (var end = first_bin + BINS_PER_THREAD; end > first_bin; end--) {
        beyond += histogram[end - 1u];
        histogram[end - 1u] = 0u;
        if beyond >= constants.front_rank {
            front_bin = max(front_bin, end - 1u);
        }
    }

    var energy = 0.0;
    for (var part = thread.lane; part < arrayLength(&energies); part += GROUP_SIZE) {
        energy += energies[part];
    }
    let all_threads = combine_group(thread.lane, vec4(energy, 0.0, f32(front_bin), 0.0));
    if thread.lane == 0u && clock.running != 0u {
        let slot = clock.step.x / STEPS_PER_SAMPLE % SAMPLE_SLOTS;
        samples[slot] = Sample(clock.step, clock.ticks, all_threads.x, u32(all_threads.z));
    }
}
