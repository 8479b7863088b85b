// Sampling, second pass, in one workgroup: finishes the sums, finds the front, and clears the counters.

#include "common/reduce.wgsl"
#include "water/pass.wgsl"

// The length of the ring of samples.
const SAMPLE_SLOTS = 64u;
// The histogram is read as vectors of four bins.
const VECTORS_PER_THREAD = FRONT_BINS / 4u / GROUP_SIZE;

struct Counters {
    histogram: array<vec4<u32>, FRONT_BINS / 4u>,
    probes: array<vec2<i32>, MAX_PROBES>,
}

struct Sums {
    probes: array<vec2<i32>, MAX_PROBES>,
    specific_energy: f32,
    front_bin: u32,
    max_compression: f32,
}

struct Sample {
    step: vec2<u32>,
    ticks: vec2<u32>,
    sums: Sums,
}

@group(0) @binding(2) var<uniform> partial_sum_count: u32;
@group(0) @binding(3) var<storage, read> partial_sums: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read_write> counters: Counters;
@group(0) @binding(5) var<storage, read_write> samples: array<Sample, SAMPLE_SLOTS>;

var<workgroup> thread_counts: array<u32, GROUP_SIZE>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let first = thread.lane * VECTORS_PER_THREAD;
    var count = 0u;
    for (var vector = first; vector < first + VECTORS_PER_THREAD; vector++) {
        count += dot(counters.histogram[vector], vec4(1u));
    }
    thread_counts[thread.lane] = count;
    workgroupBarrier();

    // The front is the farthest bin with at least `front_rank` particles in it or beyond it.
    var beyond = 0u;
    for (var lane = thread.lane + 1u; lane < GROUP_SIZE; lane++) {
        beyond += thread_counts[lane];
    }
    // The reduction sums the energy in x, and keeps the largest compression in z and the farthest bin in w.
    var own = vec4(0.0);
    for (var end = first + VECTORS_PER_THREAD; end > first; end--) {
        let bins = counters.histogram[end - 1u];
        counters.histogram[end - 1u] = vec4(0u);
        for (var left = 4u; left > 0u; left--) {
            beyond += bins[left - 1u];
            if beyond >= constants.front_rank {
                own.w = max(own.w, f32(4u * (end - 1u) + left - 1u));
            }
        }
    }

    for (var part = thread.lane; part < partial_sum_count; part += GROUP_SIZE) {
        own = combine(own, partial_sums[part]);
    }
    let all_threads = reduce_workgroup(thread.lane, own);
    if thread.lane == 0u && clock.running != 0u {
        let sums = Sums(counters.probes, all_threads.x, u32(all_threads.w), all_threads.z);
        let slot = clock.step.x / constants.steps_per_sample % SAMPLE_SLOTS;
        samples[slot] = Sample(clock.step, clock.ticks, sums);
        counters.probes = array<vec2<i32>, MAX_PROBES>();
    }
}
