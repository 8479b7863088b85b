// Sums over the particles, and their total over a workgroup. `sims/planets/measure.rs` documents the members.

#include "common/dispatch.wgsl"

struct Sums {
    energies: vec3<f32>,
    urgency: f32,
    angular_momentum: vec3<f32>,
    exposure: f32,
    offset: vec3<f32>,
    weight: f32,
    velocity: vec3<f32>,
    exposed_temperature: f32,
}

var<workgroup> shared_sums: array<Sums, GROUP_SIZE>;

fn added(a: Sums, b: Sums) -> Sums {
    return Sums(
        a.energies + b.energies,
        max(a.urgency, b.urgency),
        a.angular_momentum + b.angular_momentum,
        a.exposure + b.exposure,
        a.offset + b.offset,
        a.weight + b.weight,
        a.velocity + b.velocity,
        a.exposed_temperature + b.exposed_temperature,
    );
}

// Every thread of the workgroup must call this, once.
fn group_total(lane: u32, own: Sums) -> Sums {
    shared_sums[lane] = own;
    workgroupBarrier();
    for (var reach = GROUP_SIZE / 2u; reach > 0u; reach /= 2u) {
        if lane < reach {
            shared_sums[lane] = added(shared_sums[lane], shared_sums[lane + reach]);
        }
        workgroupBarrier();
    }
    return shared_sums[0];
}
