// Sums over a workgroup that has a thread for each point of the grid.

#include "nuclei/types.wgsl"

var<workgroup> partial_sums: array<vec4<real>, GRID_POINTS>;

// Sums `value` over the workgroup. Every thread must call this, and may call it more than once.
fn sum_over_group(lane: u32, value: vec4<real>) -> vec4<real> {
    workgroupBarrier();
    partial_sums[lane] = value;
    for (var stride = GRID_POINTS / 2u; stride > 0u; stride /= 2u) {
        workgroupBarrier();
        if lane < stride {
            partial_sums[lane] += partial_sums[lane + stride];
        }
    }
    workgroupBarrier();
    return partial_sums[0];
}
