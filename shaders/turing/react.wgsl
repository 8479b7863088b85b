// Ends a step: adds diffusion's increments, and lets the two species react.
#include "common/dispatch.wgsl"

const LEAST_ACTIVATOR: f32 = 1e-12;

struct Rates {
    feed: f32,
    kill: f32,
    dt: f32,
    stride: u32,
}

@group(0) @binding(0) var<uniform> rates: Rates;
@group(0) @binding(1) var<storage, read> increments: array<f32>;
@group(0) @binding(2) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rates.stride {
        return;
    }
    let u = values[row] + increments[row];
    let v = values[row + rates.stride] + increments[row + rates.stride];
    // No more reacts than there is.
    let reacted = u * min(rates.dt * v * v, 1.0);
    let next_v = v + reacted - rates.dt * (rates.feed + rates.kill) * v;
    values[row] = u - reacted + rates.dt * rates.feed * (1.0 - u);
    values[row + rates.stride] = select(next_v, 0.0, next_v < LEAST_ACTIVATOR);
}
