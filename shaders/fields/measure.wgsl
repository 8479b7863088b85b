// Reduces the first species, less a reference value, to one (weighted sum, 0, max, -min) for each workgroup.
// The host finishes the reduction.
#include "common/reduce.wgsl"

// Below every value, so that it is the identity of `max`.
const NO_MAXIMUM = -3e38;

struct MeasureUniforms {
    vertices: u32,
    // Where the values' remainders start, or 0 if there are none.
    remainder_offset: u32,
    reference: f32,
    // The number of workgroups that share the vertices.
    workgroups: u32,
}

@group(0) @binding(0) var<uniform> uniforms: MeasureUniforms;
// The sample's index in its batch.
@group(0) @binding(1) var<uniform> sample_index: u32;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read> mean_weights: array<f32>;
@group(0) @binding(4) var<storage, read_write> partials: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    var partial = vec4(0.0, 0.0, NO_MAXIMUM, NO_MAXIMUM);
    let has_work = group_index(thread) < uniforms.workgroups;
    for (var row = item_index(thread); has_work && row < uniforms.vertices; row += uniforms.workgroups * GROUP_SIZE) {
        var value = values[row] - uniforms.reference;
        if uniforms.remainder_offset != 0u {
            value += values[uniforms.remainder_offset + row];
        }
        partial = combine(partial, vec4(value * mean_weights[row], 0.0, value, -value));
    }
    let workgroup_total = reduce_workgroup(thread.lane, partial);
    if has_work && thread.lane == 0u {
        partials[sample_index * uniforms.workgroups + group_index(thread)] = workgroup_total;
    }
}
