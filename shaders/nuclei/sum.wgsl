// Sums over a workgroup that has a thread for each point of the grid.

#include "nuclei/types.wgsl"

var<workgroup> partial_sums: array<vec4<real>, POINTS>;

// Every thread must call this. It may be called again.
fn sum_over_group(lane: u32, value: vec4<real>) -> vec4<real> {
    workgroupBarrier();
    partial_sums[lane] = value;
    for (var reach = POINTS / 2u; reach > 0u; reach /= 2u) {
        workgroupBarrier();
        if lane < reach {
            partial_sums[lane] += partial_sums[lane + reach];
        }
    }
    workgroupBarrier();
    return partial_sums[0];
}
