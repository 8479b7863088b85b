// Sampling, first pass: a histogram of the water along the floor, the probes' sums,
// and each workgroup's part of the energy and its largest compression.
// `sims/water/measure/sums.rs` computes the same on the CPU.

#include "common/reduce.wgsl"
#include "water/pass.wgsl"

// The probes add up integers, so that the order of the additions does not matter. These scales stand for 1.
const SENSOR_FIXED_POINT_SCALE: f32 = 67108864.0;
const GAUGE_FIXED_POINT_SCALE: f32 = 4096.0;

// The kinds of probe.
const HEIGHT = 0.0;
const PRESSURE = 1.0;

struct Counters {
    histogram: array<atomic<u32>, FRONT_BINS>,
    // Four sums for each probe.
    probes: array<atomic<i32>>,
}

// The number of workgroups that share the particles.
@group(0) @binding(3) var<uniform> workgroups: u32;
@group(0) @binding(4) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read> velocities: array<vec4<u32>>;
// Each probe's position and kind.
@group(0) @binding(6) var<storage, read> probes: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read_write> counters: Counters;
@group(0) @binding(8) var<storage, read_write> partial_sums: array<vec4<f32>>;

fn add_to_counter(index: u32, term: f32) {
    if i32(term) != 0 {
        atomicAdd(&counters.probes[index], i32(term));
    }
}

fn add_to_probes(packed_position: vec4<f32>, velocity: vec3<f32>) {
    for (var index = 0u; index < constants.probe_count; index++) {
        let probe = probes[index];
        let offset = probe.xyz - packed_position.xyz;
        let nearness = 1.0 - dot(offset.xz, offset.xz) * constants.inverse_support * constants.inverse_support;
        if nearness > 0.0 {
            let weighted = weighted_compression(packed_position, offset) * SENSOR_FIXED_POINT_SCALE;
            var terms = weighted.x * vec4(1.0, velocity / constants.sound_speed);
            if probe.w == HEIGHT {
                terms = vec4(nearness * nearness * GAUGE_FIXED_POINT_SCALE + 0.5, 0.0, 0.0, 0.0);
            } else if probe.w == PRESSURE {
                terms = vec4(weighted, 0.0, 0.0);
            }
            add_to_counter(4u * index, terms.x);
            add_to_counter(4u * index + 1u, terms.y);
            add_to_counter(4u * index + 2u, terms.z);
            add_to_counter(4u * index + 3u, terms.w);
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    // The reduction sums the energy in x, and keeps the largest compression in z.
    var own = vec4(0.0);
    let has_work = group_index(thread) < workgroups && clock.running != 0u;
    for (var particle = item_index(thread); has_work && particle < water_slots(); particle += workgroups * GROUP_SIZE) {
        let packed_position = positions[particle];
        if is_unused(packed_position.xyz) {
            continue;
        }
        let velocity = velocity_of(velocities[particle]);
        let strain = constants.sound_speed * packed_position.w;
        let energy = 0.5 * (dot(velocity, velocity) + strain * strain) - dot(constants.gravity, packed_position.xyz);
        own = combine(own, vec4(energy, 0.0, packed_position.w, 0.0));
        if packed_position.y < constants.front_layer_height {
            let bin = min(u32(packed_position.x / constants.tank_size.x * f32(FRONT_BINS)), FRONT_BINS - 1u);
            atomicAdd(&counters.histogram[bin], 1u);
        }
        add_to_probes(packed_position, velocity);
    }
    let all_threads = reduce_workgroup(thread.lane, own);
    if has_work && thread.lane == 0u {
        partial_sums[group_index(thread)] = all_threads;
    }
}
