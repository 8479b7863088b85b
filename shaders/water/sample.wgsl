// Sampling, second pass, in one workgroup: finishes the sums, finds the front, and clears the counters.

#include "common/reduce.wgsl"
#include "water/body_types.wgsl"

// The length of the ring of samples.
const SAMPLE_SLOTS = 64u;
// The histogram is read as vectors of four bins.
const VECTORS_PER_THREAD = FRONT_BINS / 4u / GROUP_SIZE;

struct Counters {
    histogram: array<vec4<u32>, FRONT_BINS / 4u>,
    probes: array<vec4<u32>>,
}

@group(0) @binding(3) var<uniform> partial_sum_count: u32;
@group(0) @binding(4) var<storage, read> partial_sums: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read> cell_starts: array<u32>;
@group(0) @binding(6) var<storage, read> states: array<BodyState>;
@group(0) @binding(7) var<storage, read_write> counters: Counters;
// `sims/water/gpu/samples.rs` describes a slot.
@group(0) @binding(8) var<storage, read_write> samples: array<vec4<u32>>;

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
    if clock.running == 0u {
        return;
    }

    let slot_length = 2u + constants.probe_count + 3u * constants.body_count;
    let slot = clock.step.x / constants.steps_per_sample % SAMPLE_SLOTS * slot_length;
    if thread.lane == 0u {
        let particle_count = cell_starts[constants.grid.cell_count];
        samples[slot] = vec4(clock.step, clock.ticks);
        samples[slot + 1u] = vec4(bitcast<u32>(all_threads.x), u32(all_threads.w), bitcast<u32>(all_threads.z), particle_count);
    }
    for (var probe = thread.lane; probe < constants.probe_count; probe += GROUP_SIZE) {
        samples[slot + 2u + probe] = counters.probes[probe];
        counters.probes[probe] = vec4(0u);
    }
    for (var body = thread.lane; body < constants.body_count; body += GROUP_SIZE) {
        let reading = slot + 2u + constants.probe_count + 3u * body;
        samples[reading] = bitcast<vec4<u32>>(vec4(states[body].force, 0.0));
        samples[reading + 1u] = bitcast<vec4<u32>>(states[body].torque);
        samples[reading + 2u] = bitcast<vec4<u32>>(vec4(states[body].centre, 0.0));
    }
}
