// Large products: a workgroup for each 128 by 128 tile, and in each thread's registers four blocks of 4 by 4.
// The factors pass through workgroup memory in slabs. The next slab is fetched while the present one is used.
#include "numerics/matrices.wgsl"

// In fours.
const TILE = 32u;
const HALF_TILE = 16u;
const SLAB_DEPTH = 8u;
const THREADS = 256u;

// Two slabs each.
var<workgroup> left_slabs: array<vec4<f32>, 2u * THREADS>;
var<workgroup> right_slabs: array<vec4<f32>, 2u * THREADS>;

var<private> upper_left: mat4x4<f32>;
var<private> upper_right: mat4x4<f32>;
var<private> lower_left: mat4x4<f32>;
var<private> lower_right: mat4x4<f32>;

// One four of each factor.
fn fetch(matrix: u32, depth: u32, row: u32, column: u32) -> mat2x4<f32> {
    var fours = mat2x4<f32>();
    let line = matrix * shape.depth + depth;
    let exists = matrix < shape.count && depth < shape.depth;
    if exists && row < shape.rows {
        fours[0] = left[line * shape.rows + row];
    }
    if exists && column < shape.columns {
        fours[1] = right[line * shape.columns + column];
    }
    return fours;
}

fn add_line(at: vec2<u32>) {
    let upper = left_slabs[at.y];
    let lower = left_slabs[at.y + HALF_TILE];
    let first = right_slabs[at.x];
    let second = right_slabs[at.x + HALF_TILE];
    upper_left += outer(upper, first);
    upper_right += outer(upper, second);
    lower_left += outer(lower, first);
    lower_right += outer(lower, second);
}

// Written out, since a loop takes a fifth longer on NVIDIA's driver.
fn add_half_slab(at: vec2<u32>) {
    add_line(at);
    add_line(at + TILE);
    add_line(at + 2u * TILE);
    add_line(at + 3u * TILE);
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let tiles = (vec2(shape.columns, shape.rows) + TILE - 1u) / TILE;
    let matrix = group_index(thread) / (tiles.x * tiles.y);
    let corner = TILE * vec2(group_index(thread) % tiles.x, group_index(thread) / tiles.x % tiles.y);
    let fetched_at = corner + thread.lane % TILE;
    // A patch of 8 by 4 threads reads the fewest different words.
    let own = vec2(thread.lane % 8u + 8u * (thread.lane / 32u % 2u), thread.lane / 8u % 4u + 4u * (thread.lane / 64u));

    var fours = fetch(matrix, thread.lane / TILE, fetched_at.y, fetched_at.x);
    for (var depth = 0u; depth < shape.depth; depth += SLAB_DEPTH) {
        let slab = depth / SLAB_DEPTH % 2u * THREADS;
        left_slabs[slab + thread.lane] = fours[0];
        right_slabs[slab + thread.lane] = fours[1];
        workgroupBarrier();
        fours = fetch(matrix, depth + SLAB_DEPTH + thread.lane / TILE, fetched_at.y, fetched_at.x);
        add_half_slab(slab + own);
        add_half_slab(slab + own + THREADS / 2u);
    }
    let at = corner + own;
    store(matrix, at.y, at.x, upper_left);
    store(matrix, at.y, at.x + HALF_TILE, upper_right);
    store(matrix, at.y + HALF_TILE, at.x, lower_left);
    store(matrix, at.y + HALF_TILE, at.x + HALF_TILE, lower_right);
}
