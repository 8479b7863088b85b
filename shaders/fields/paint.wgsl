// One dab of the brush, the twin of `sims/fields/evolving/brush.rs`.
#include "common/dispatch.wgsl"

const CORE: f32 = 0.5;

struct Dab {
    centre: vec3<f32>,
    radius: f32,
    values: vec2<f32>,
    freedom: f32,
    species: u32,
}

// The vertices, and the rows from one species to the next.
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
    let cover = smoothstep(0.0, 1.0, 2.0 - 2.0 * distance(position, dab.centre) / dab.radius);
    for (var species = 0u; species < dab.species; species++) {
        let row = species * rows.y + vertex;
        var share = cover * free[row];
        if cover > CORE {
            free[row] = dab.freedom;
            share = max(cover, 1.0 - dab.freedom);
        }
        values[row] += (dab.values[species] - values[row]) * share;
    }
}
