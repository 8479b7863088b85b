// Sums over a workgroup. The file that includes this one declares its size, `SUM_THREADS`, which is a power of two.

#include "nuclei/types.wgsl"

var<workgroup> partial_sums: array<vec4<real>, SUM_THREADS>;

// Sums `value` over the workgroup, in a form that barriers may depend on. Every thread must call this, and may call it
// more than once.
fn sum_over_group(lane: u32, value: vec4<real>) -> vec4<real> {
    partial_sums[lane] = value;
    for (var stride = SUM_THREADS / 2u; stride > 0u; stride /= 2u) {
        workgroupBarrier();
        if lane < stride {
            partial_sums[lane] += partial_sums[lane + stride];
        }
    }
    return workgroupUniformLoad(&partial_sums[0]);
}
