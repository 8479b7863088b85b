// The displacement at one step: the sum of the oscillating modes.
#include "common/dispatch.wgsl"

const MAX_MODES = 512u;
// A phase is a 32-bit integer that wraps once in a cycle.
const RADIANS_PER_PHASE = 6.283185307 / 4294967296.0;

struct Oscillation {
    amplitude: f32,
    phase: u32,
    phase_per_step: u32,
}

// x is the number of vertices, and y the number of modes.
@group(0) @binding(0) var<uniform> counts: vec2<u32>;
@group(0) @binding(1) var<uniform> step: u32;
@group(0) @binding(2) var<storage, read> oscillations: array<Oscillation>;
@group(0) @binding(3) var<storage, read> shapes: array<f32>;
@group(0) @binding(4) var<storage, read_write> u: array<f32>;

// Each mode's coefficient at this step, which the threads of a workgroup compute together.
var<workgroup> factors: array<f32, MAX_MODES>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    for (var mode = thread.lane; mode < counts.y; mode += GROUP_SIZE) {
        let oscillation = oscillations[mode];
        let phase = oscillation.phase + oscillation.phase_per_step * step;
        factors[mode] = oscillation.amplitude * cos(f32(bitcast<i32>(phase)) * RADIANS_PER_PHASE);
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
