// One dab of the brush, the twin of `sims/heat/brush.rs`.

#include "common/dispatch.wgsl"

struct Dab {
    centre: vec3<f32>,
    radius: f32,
    temperature: f32,
}

@group(0) @binding(0) var<uniform> rows: u32;
@group(0) @binding(1) var<uniform> dab: Dab;
@group(0) @binding(2) var<storage, read> coordinates: array<f32>;
@group(0) @binding(3) var<storage, read_write> u: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= rows {
        return;
    }
    let position = vec3(coordinates[3u * row], coordinates[3u * row + 1u], coordinates[3u * row + 2u]);
    let falloff = smoothstep(0.0, 1.0, 2.0 - 2.0 * distance(position, dab.centre) / dab.radius);
    u[row] += (dab.temperature - u[row]) * falloff;
}
