// Sums one part of a meter's terms in each workgroup.

#include "fields/sampled.wgsl"

struct MeterPart {
    first_term: u32,
    end_term: u32,
    origin: f32,
}

struct Term {
    row: u32,
    weight: f32,
}

@group(0) @binding(4) var<storage, read> parts: array<MeterPart>;
@group(0) @binding(5) var<storage, read> terms: array<Term>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let slot = uniforms.first_meter_partial + group_index(thread);
    let part = parts[group_index(thread)];
    var sum = 0.0;
    for (var index = part.first_term + thread.lane; index < part.end_term; index += GROUP_SIZE) {
        sum += terms[index].weight * value_above(terms[index].row, part.origin);
    }
    let workgroup_total = reduce_workgroup(thread.lane, vec4(sum));
    if thread.lane == 0u && slot < uniforms.partials_per_sample {
        partials[sample_index * uniforms.partials_per_sample + slot] = workgroup_total;
    }
}
