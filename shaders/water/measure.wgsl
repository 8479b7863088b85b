// Sampling, first pass: a histogram of the water along the floor, the probes' sums,
// and each workgroup's part of the energy and its largest compression.
// `sims/water/measure/sums.rs` computes the same on the CPU.

#include "common/reduce.wgsl"
#include "water/pass.wgsl"

// The probes add up integers, so that the order of the additions does not matter. These scales stand for 1.
const SENSOR_FIXED_POINT_SCALE: f32 = 67108864.0;
const GAUGE_FIXED_POINT_SCALE: f32 = 4096.0;

struct Counters {
    histogram: array<atomic<u32>, FRONT_BINS>,
    probes: array<array<atomic<i32>, 2>, MAX_PROBES>,
}

// The number of workgroups that share the particles.
@group(0) @binding(2) var<uniform> workgroups: u32;
@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> velocities: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> counters: Counters;
@group(0) @binding(6) var<storage, read_write> partial_sums: array<vec4<f32>>;

fn add_to_probes(packed_position: vec4<f32>) {
    for (var index = 0u; index < constants.probe_count; index++) {
        let probe = constants.probes[index];
        let offset = probe.xyz - packed_position.xyz;
        let nearness = 1.0 - dot(offset.xz, offset.xz) * constants.inverse_support * constants.inverse_support;
        if nearness > 0.0 {
            let for_height = vec2(nearness * nearness * GAUGE_FIXED_POINT_SCALE + 0.5, 0.0);
            let for_pressure = weighted_compression(packed_position, offset) * SENSOR_FIXED_POINT_SCALE;
            let sums = vec2<i32>(select(for_pressure, for_height, probe.w == 0.0));
            atomicAdd(&counters.probes[index][0], sums.x);
            atomicAdd(&counters.probes[index][1], sums.y);
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    // The reduction sums the energy in x, and keeps the largest compression in z.
    var own = vec4(0.0);
    let has_work = group_index(thread) < workgroups;
    for (var particle = item_index(thread); has_work && !is_idle(particle); particle += workgroups * GROUP_SIZE) {
        let packed_position = positions[particle];
        let velocity = velocity_of(velocities[particle]);
        let strain = constants.sound_speed * packed_position.w;
        let energy = 0.5 * (dot(velocity, velocity) + strain * strain) - dot(constants.gravity, packed_position.xyz);
        own = combine(own, vec4(energy, 0.0, packed_position.w, 0.0));
        if packed_position.y < constants.front_layer_height {
            let bin = min(u32(packed_position.x / constants.tank_size.x * f32(FRONT_BINS)), FRONT_BINS - 1u);
            atomicAdd(&counters.histogram[bin], 1u);
        }
        add_to_probes(packed_position);
    }
    let all_threads = reduce_workgroup(thread.lane, own);
    if has_work && thread.lane == 0u {
        partial_sums[group_index(thread)] = all_threads;
    }
}
