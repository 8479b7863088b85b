// The displacement at one step: the sum of the swinging modes.
#include "common/dispatch.wgsl"

const MOST_MODES = 512u;
const RADIANS_PER_PHASE = 6.283185307 / 4294967296.0;

struct Swing {
    amplitude: f32,
    phase: u32,
    rate: u32,
}

// Of the vertices and of the modes.
@group(0) @binding(0) var<uniform> counts: vec2<u32>;
@group(0) @binding(1) var<uniform> step: u32;
@group(0) @binding(2) var<storage, read> swings: array<Swing>;
@group(0) @binding(3) var<storage, read> shapes: array<f32>;
@group(0) @binding(4) var<storage, read_write> u: array<f32>;

var<workgroup> factors: array<f32, MOST_MODES>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    for (var mode = thread.lane; mode < counts.y; mode += GROUP_SIZE) {
        let swing = swings[mode];
        factors[mode] = swing.amplitude * cos(f32(bitcast<i32>(swing.phase + swing.rate * step)) * RADIANS_PER_PHASE);
    }
    workgroupBarrier();
    let vertex = item_index(thread);
    if vertex >= counts.x {
        return;
    }
    var sum = 0.0;
    for (var mode = 0u; mode < counts.y; mode++) {
        if factors[mode] != 0.0 {
            sum += factors[mode] * shapes[mode * counts.x + vertex];
        }
    }
    u[vertex] = sum;
}
