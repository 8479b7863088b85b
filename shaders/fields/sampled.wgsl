// What the passes that measure a field share. Each workgroup leaves one partial result, and the host finishes those.
// This file takes the bindings 0 to 3.

#include "common/reduce.wgsl"

struct MeasureUniforms {
    rows: u32,
    // The leading rows that count for the maximum and the minimum.
    bounded_rows: u32,
    // The rows from one block of the field to the next.
    stride: u32,
    // 1 if the second block holds the first one's remainders, and otherwise 0.
    has_remainders: f32,
    reference: f32,
    workgroups_per_species: u32,
    first_meter_partial: u32,
    partials_per_sample: u32,
}

@group(0) @binding(0) var<uniform> uniforms: MeasureUniforms;
// The sample's index in its batch.
@group(0) @binding(1) var<uniform> sample_index: u32;
@group(0) @binding(2) var<storage, read> values: array<f32>;
@group(0) @binding(3) var<storage, read_write> partials: array<vec4<f32>>;

// The value at `index` with its remainder, less `origin`.
fn value_above(index: u32, origin: f32) -> f32 {
    let remainder = values[index + u32(uniforms.has_remainders) * uniforms.stride];
    return values[index] - origin + uniforms.has_remainders * remainder;
}
