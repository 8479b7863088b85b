// Large products: a workgroup for each 128 by 128 tile, and in each thread's registers four blocks of 4 by 4.
// The factors pass through workgroup memory in slabs. The next slab is fetched while the present one is used.

#include "numerics/product_shared.wgsl"

// The side of a tile, in blocks.
const TILE_BLOCKS = 32u;
const HALF_TILE_BLOCKS = 16u;
// The number of rows of each factor in one slab.
const SLAB_DEPTH = 8u;
const THREADS = 256u;

// Each array holds two slabs, which are used in turn.
var<workgroup> left_slabs: array<vec4<f32>, 2u * THREADS>;
var<workgroup> right_slabs: array<vec4<f32>, 2u * THREADS>;

// The sums of the thread's four blocks, which lie half a tile apart.
var<private> upper_left: mat4x4<f32>;
var<private> upper_right: mat4x4<f32>;
var<private> lower_left: mat4x4<f32>;
var<private> lower_right: mat4x4<f32>;

// Four entries of `left` and four of `right`, from row `k` of each factor. Entries outside the batch are zero.
fn fetch(matrix: u32, k: u32, row: u32, column: u32) -> mat2x4<f32> {
    var fetched = mat2x4<f32>();
    let factor_row = matrix * shape.depth + k;
    let exists = matrix < shape.count && k < shape.depth;
    if exists && row < shape.row_blocks {
        fetched[0] = left[factor_row * shape.row_blocks + row];
    }
    if exists && column < shape.column_blocks {
        fetched[1] = right[factor_row * shape.column_blocks + column];
    }
    return fetched;
}

// Adds one term to each of the thread's blocks. `at` is the index into the right slabs (x) and the left slabs (y).
fn add_term(at: vec2<u32>) {
    let upper = left_slabs[at.y];
    let lower = left_slabs[at.y + HALF_TILE_BLOCKS];
    let first = right_slabs[at.x];
    let second = right_slabs[at.x + HALF_TILE_BLOCKS];
    upper_left += outer_product(upper, first);
    upper_right += outer_product(upper, second);
    lower_left += outer_product(lower, first);
    lower_right += outer_product(lower, second);
}

// Adds four terms. They are written out, since a loop takes a fifth longer on NVIDIA's driver.
fn add_half_slab(at: vec2<u32>) {
    add_term(at);
    add_term(at + TILE_BLOCKS);
    add_term(at + 2u * TILE_BLOCKS);
    add_term(at + 3u * TILE_BLOCKS);
}

@compute @workgroup_size(THREADS)
fn main(thread: Thread) {
    let tiles = (vec2(shape.column_blocks, shape.row_blocks) + TILE_BLOCKS - 1u) / TILE_BLOCKS;
    let matrix = group_index(thread) / (tiles.x * tiles.y);
    let tile_origin = TILE_BLOCKS * vec2(group_index(thread) % tiles.x, group_index(thread) / tiles.x % tiles.y);
    let fetch_at = tile_origin + thread.lane % TILE_BLOCKS;
    // Each 32 consecutive threads take a patch of 8 by 4 blocks, which reads the fewest different words.
    let block_in_tile = vec2(
        thread.lane % 8u + 8u * (thread.lane / 32u % 2u),
        thread.lane / 8u % 4u + 4u * (thread.lane / 64u),
    );

    var fetched = fetch(matrix, thread.lane / TILE_BLOCKS, fetch_at.y, fetch_at.x);
    for (var depth = 0u; depth < shape.depth; depth += SLAB_DEPTH) {
        let slab = depth / SLAB_DEPTH % 2u * THREADS;
        left_slabs[slab + thread.lane] = fetched[0];
        right_slabs[slab + thread.lane] = fetched[1];
        workgroupBarrier();
        fetched = fetch(matrix, depth + SLAB_DEPTH + thread.lane / TILE_BLOCKS, fetch_at.y, fetch_at.x);
        add_half_slab(slab + block_in_tile);
        add_half_slab(slab + block_in_tile + THREADS / 2u);
    }

    let at = tile_origin + block_in_tile;
    store_block(matrix, at.y, at.x, upper_left);
    store_block(matrix, at.y, at.x + HALF_TILE_BLOCKS, upper_right);
    store_block(matrix, at.y + HALF_TILE_BLOCKS, at.x, lower_left);
    store_block(matrix, at.y + HALF_TILE_BLOCKS, at.x + HALF_TILE_BLOCKS, lower_right);
}
