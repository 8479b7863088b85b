// Combines one value from each thread of a workgroup.

#include "common/dispatch.wgsl"

var<workgroup> reduction: array<vec4<f32>, GROUP_SIZE>;

// The first two components are summed; the last two keep their maximum.
fn combine(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    return vec4(a.xy + b.xy, max(a.zw, b.zw));
}

// Every thread of the workgroup must call this, once.
fn combine_group(lane: u32, value: vec4<f32>) -> vec4<f32> {
    reduction[lane] = value;
    workgroupBarrier();
    for (var reach = GROUP_SIZE / 2u; reach > 0u; reach /= 2u) {
        if lane < reach {
            reduction[lane] = combine(reduction[lane], reduction[lane + reach]);
        }
        workgroupBarrier();
    }
    return reduction[0];
}
