// Paints one dab of the brush. `sims/fields/evolving/brush.rs` does the same on the CPU, and explains the fields.
#include "common/dispatch.wgsl"

const CORE_COVERAGE: f32 = 0.5;

struct Dab {
    centre: vec3<f32>,
    radius: f32,
    values: vec4<f32>,
    free: f32,
    blocks: u32,
    padding: vec2<u32>,
}

// x is the number of rows, and y the stride from one block to the next.
@group(0) @binding(0) var<uniform> rows: vec2<u32>;
@group(0) @binding(1) var<uniform> dab: Dab;
@group(0) @binding(2) var<storage, read> coordinates: array<f32>;
@group(0) @binding(3) var<storage, read_write> values: array<f32>;
@group(0) @binding(4) var<storage, read_write> free: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let vertex = item_index(thread);
    if vertex >= rows.x {
        return;
    }
    let position = vec3(coordinates[3u * vertex], coordinates[3u * vertex + 1u], coordinates[3u * vertex + 2u]);
    let coverage = smoothstep(0.0, 1.0, 2.0 - 2.0 * distance(position, dab.centre) / dab.radius);
    for (var remaining = dab.blocks; remaining != 0u; remaining &= remaining - 1u) {
        let block = firstTrailingBit(remaining);
        let row = block * rows.y + vertex;
        var blend = coverage * free[row];
        if coverage > CORE_COVERAGE {
            free[row] = dab.free;
            blend = max(coverage, 1.0 - dab.free);
        }
        values[row] += (dab.values[block] - values[row]) * blend;
    }
}
