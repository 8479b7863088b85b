// Sampling, first pass: each workgroup's share of the energy, and a histogram of the water along the floor.

#include "common/reduce.wgsl"
#include "water/pass.wgsl"

@group(0) @binding(2) var<storage, read> places: array<vec4<f32>>;
@group(0) @binding(3) var<storage, read> motions: array<vec4<u32>>;
@group(0) @binding(4) var<storage, read_write> histogram: array<atomic<u32>, FRONT_BINS>;
@group(0) @binding(5) var<storage, read_write> energies: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    var energy = 0.0;
    for (var particle = item_index(thread); !is_idle(particle); particle += thread.groups.x * GROUP_SIZE) {
        let place = places[particle];
        let velocity = velocity_of(motions[particle]);
        let strain = constants.sound_speed * place.w;
        energy += 0.5 * (dot(velocity, velocity) + strain * strain) - dot(constants.gravity, place.xyz);
        if place.y < constants.floor_layer {
            atomicAdd(&histogram[min(u32(place.x / constants.tank.x * f32(FRONT_BINS)), FRONT_BINS - 1u)], 1u);
        }
    }
    let total = combine_group(thread.lane, vec4(energy, 0.0, 0.0, 0.0)).x;
    if thread.lane == 0u {
        energies[group_index(thread)] = total;
    }
}
