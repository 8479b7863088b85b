// Sampling, first pass: a histogram of the water along the floor, the probes' sums,
// and each workgroup's share of the energy and its largest compression.

#include "common/reduce.wgsl"
#include "water/pass.wgsl"

const PROBE_UNIT: f32 = 67108864.0;
const GAUGE_UNIT: f32 = 4096.0;

struct Tallies {
    histogram: array<atomic<u32>, FRONT_BINS>,
    probes: array<array<atomic<i32>, 2>, MOST_PROBES>,
}

@group(0) @binding(2) var<storage, read> places: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> motions: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> tallies: Tallies;
@group(0) @binding(5) var<storage, read_write> partials: array<vec4<f32>>;

fn feed_probes(place: vec4<f32>) {
    for (var index = 0u; index < constants.probe_count; index++) {
        let probe = constants.probes[index];
        let offset = probe.xyz - place.xyz;
        let nearness = 1.0 - dot(offset.xz, offset.xz) * constants.inverse_support * constants.inverse_support;
        if nearness > 0.0 {
            let in_gauge = vec2(nearness * nearness * GAUGE_UNIT + 0.5, 0.0);
            let sums = vec2<i32>(select(weighted_compression(place, offset) * PROBE_UNIT, in_gauge, probe.w == 0.0));
            atomicAdd(&tallies.probes[index][0], sums.x);
            atomicAdd(&tallies.probes[index][1], sums.y);
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    var own = vec4(0.0);
    for (var particle = item_index(thread); !is_idle(particle); particle += thread.groups.x * GROUP_SIZE) {
        let place = places[particle];
        let velocity = velocity_of(motions[particle]);
        let strain = constants.sound_speed * place.w;
        let energy = 0.5 * (dot(velocity, velocity) + strain * strain) - dot(constants.gravity, place.xyz);
        own = combine(own, vec4(energy, 0.0, place.w, 0.0));
        if place.y < constants.floor_layer {
            atomicAdd(&tallies.histogram[min(u32(place.x / constants.tank.x * f32(FRONT_BINS)), FRONT_BINS - 1u)], 1u);
        }
        feed_probes(place);
    }
    let all_threads = combine_group(thread.lane, own);
    if thread.lane == 0u {
        partials[group_index(thread)] = all_threads;
    }
}
