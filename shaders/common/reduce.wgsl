// A tree reduction in workgroup memory: two sums and two maxima at once, over one value from each thread.

#include "common/dispatch.wgsl"

var<workgroup> reduction: array<vec4<f32>, GROUP_SIZE>;

// The first two components are summed; the last two keep their maximum.
fn combine(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    return vec4(a.xy + b.xy, max(a.zw, b.zw));
}

// Returns the `combine` of every thread's `value`. Every thread of the workgroup must call this, once.
fn reduce_workgroup(lane: u32, value: vec4<f32>) -> vec4<f32> {
    reduction[lane] = value;
    workgroupBarrier();
    for (var stride = GROUP_SIZE / 2u; stride > 0u; stride /= 2u) {
        if lane < stride {
            reduction[lane] = combine(reduction[lane], reduction[lane + stride]);
        }
        workgroupBarrier();
    }
    return reduction[0];
}
