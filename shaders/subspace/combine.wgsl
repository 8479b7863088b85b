// One step of a three-term recurrence on a block: y = product A x + own x + previous y, where A = M^-1 L.

#include "subspace/block.wgsl"

struct Combination {
    product: f32,
    own: f32,
    previous: f32,
    // 1 to multiply the result by M, and otherwise 0.
    by_mass: f32,
}

struct Entry {
    column: u32,
    // The edge's weight over the row's mass.
    weight: f32,
}

@group(0) @binding(1) var<storage, read> x: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> y: array<vec4<f32>>;
@group(0) @binding(3) var<uniform> combination: Combination;
@group(0) @binding(4) var<storage, read> row_starts: array<u32>;
@group(0) @binding(5) var<storage, read> entries: array<Entry>;
@group(0) @binding(6) var<storage, read> mass: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    let row = index / shape.width;
    if row >= shape.rows {
        return;
    }
    let own = x[index];
    let previous = y[index];
    let offset = index - row * shape.width;

    // Differences keep the digits that a smooth vector's product would lose.
    var product = vec4(0.0);
    let end = row_starts[row + 1u];
    for (var slot = row_starts[row]; slot < end; slot++) {
        let entry = entries[slot];
        product += entry.weight * (own - x[entry.column * shape.width + offset]);
    }
    let factor = combination.by_mass * mass[row] + (1.0 - combination.by_mass);
    y[index] = factor * (combination.product * product + combination.own * own + combination.previous * previous);
}
