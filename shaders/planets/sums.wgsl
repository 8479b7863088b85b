// Sums over the particles, and their total over a workgroup. `sims/planets/measure.rs` documents the members.

#include "common/dispatch.wgsl"

struct Sums {
    energies: vec3<f32>,
    max_inverse_dt: f32,
    angular_momentum: vec3<f32>,
    exposure: f32,
    weighted_offset: vec3<f32>,
    weight: f32,
    weighted_velocity: vec3<f32>,
    exposed_temperature: f32,
}

var<workgroup> shared_sums: array<Sums, GROUP_SIZE>;

fn combined(a: Sums, b: Sums) -> Sums {
    return Sums(
        a.energies + b.energies,
        max(a.max_inverse_dt, b.max_inverse_dt),
        a.angular_momentum + b.angular_momentum,
        a.exposure + b.exposure,
        a.weighted_offset + b.weighted_offset,
        a.weight + b.weight,
        a.weighted_velocity + b.weighted_velocity,
        a.exposed_temperature + b.exposed_temperature,
    );
}

// Combines the sums of a workgroup's threads. Every one of them must call this, once.
fn group_total(lane: u32, own: Sums) -> Sums {
    shared_sums[lane] = own;
    workgroupBarrier();
    for (var stride = GROUP_SIZE / 2u; stride > 0u; stride /= 2u) {
        if lane < stride {
            shared_sums[lane] = combined(shared_sums[lane], shared_sums[lane + stride]);
        }
        workgroupBarrier();
    }
    return shared_sums[0];
}
