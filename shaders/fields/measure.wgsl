// Reduces each species, less a reference value, to one (weighted sum, 0, max, -min) for each of its workgroups.

#include "fields/sampled.wgsl"

// Below every value, so that it is the identity of `max`.
const NO_MAXIMUM = -3e38;

@group(0) @binding(4) var<storage, read> mean_weights: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let group = group_index(thread);
    let first = group / uniforms.workgroups_per_species * uniforms.stride;
    let threads = uniforms.workgroups_per_species * GROUP_SIZE;

    var partial = vec4(0.0, 0.0, NO_MAXIMUM, NO_MAXIMUM);
    for (var row = item_index(thread) % threads; row < uniforms.rows; row += threads) {
        let value = value_above(first + row, uniforms.reference);
        let extremes = select(vec2(NO_MAXIMUM), vec2(value, -value), row < uniforms.bounded_rows);
        partial = combine(partial, vec4(value * mean_weights[row], 0.0, extremes));
    }
    let workgroup_total = reduce_workgroup(thread.lane, partial);
    if thread.lane == 0u {
        partials[sample_index * uniforms.partials_per_sample + group] = workgroup_total;
    }
}
