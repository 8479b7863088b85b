// The shift and the right-hand side of a conduction step. `x` is the field, with its remainders after its values.

#include "common/dispatch.wgsl"
#include "numerics/flush.wgsl"
#include "numerics/sliced.wgsl"

struct AssembleUniforms {
    rows: u32,
    // The field's row of the first node.
    first_row: u32,
    // The first step's length over this one's.
    inertia_scale: f32,
    held_shift: f32,
}

// `sims/fields/heat/conduction/system.rs` documents the members.
struct NodeTerms {
    inertia: array<f32, SLICE_ROWS>,
    sink: array<f32, SLICE_ROWS>,
    target_temperature: array<f32, SLICE_ROWS>,
    source: array<f32, SLICE_ROWS>,
}

@group(0) @binding(3) var<uniform> uniforms: AssembleUniforms;
@group(0) @binding(4) var<storage, read> free: array<f32>;
@group(0) @binding(5) var<storage, read> terms: array<NodeTerms>;
@group(0) @binding(6) var<storage, read_write> shift: array<f32>;
@group(0) @binding(7) var<storage, read_write> rhs: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= uniforms.rows {
        return;
    }
    let slice = row / SLICE_ROWS;
    let lane = row % SLICE_ROWS;
    let values = uniforms.first_row;
    let remainders = 2u * uniforms.first_row + uniforms.rows;
    let sink = terms[slice].sink[lane];
    let is_free = free[values + row];

    let shortfall = (terms[slice].target_temperature[lane] - x[values + row]) - x[remainders + row];
    let gain = (inflow(row, values) + inflow(row, remainders)) + (terms[slice].source[lane] + sink * shortfall);
    shift[row] = select(uniforms.inertia_scale * terms[slice].inertia[lane] + sink, uniforms.held_shift, is_free == 0.0);
    rhs[row] = is_free * flush_to_zero(gain);
}
