// A k-d tree of points, and a chunk of them to work on. `operations/tree.rs` explains the tree, and
// `operations/device_tree.rs` its form here.

#include "common/dispatch.wgsl"

const LEAF_SIZE = 16u;
const ROOT = 1u;

struct Chunk {
    first: u32,
    end: u32,
    point_count: u32,
    leaves: u32,
    width: u32,
    setting: f32,
}

struct Point {
    position: vec3<f32>,
    mass: f32,
    // What rounding took from the position.
    remainder: vec3<f32>,
    // One over the distance at which the point's SPH kernel ends.
    inverse_reach: f32,
}

struct Bounds {
    low: vec3<f32>,
    high: vec3<f32>,
}

@group(0) @binding(0) var<uniform> chunk: Chunk;
@group(0) @binding(1) var<storage, read> points: array<Point>;
@group(0) @binding(2) var<storage, read> bounds: array<Bounds>;
@group(0) @binding(3) var<storage, read_write> results: array<u32>;

// The vector from `origin` to `point`.
fn offset_between(origin: Point, point: Point) -> vec3<f32> {
    return (point.position - origin.position) + (point.remainder - origin.remainder);
}

fn gap_squared(first: Bounds, second: Bounds) -> f32 {
    let gap = max(max(first.low - second.high, second.low - first.high), vec3(0.0));
    return dot(gap, gap);
}

fn leaf_of(point: u32) -> u32 {
    return chunk.leaves + point / LEAF_SIZE;
}

// The index of a leaf's first point, and one past its last.
fn points_of(leaf: u32) -> vec2<u32> {
    let first = (leaf - chunk.leaves) * LEAF_SIZE;
    return vec2(first, min(first + LEAF_SIZE, chunk.point_count));
}

// The node after `node` in a walk of the tree under `root` that skips its children, or 0 at the walk's end.
fn node_after(node: u32, root: u32) -> u32 {
    let climb = countTrailingZeros(node + 1u);
    return select((node + 1u) >> climb, 0u, climb >= firstLeadingBit(node) - firstLeadingBit(root));
}

fn store(point: u32, word: u32, value: u32) {
    results[(point - chunk.first) * chunk.width + word] = value;
}

fn store_vector(point: u32, vector: vec3<f32>) {
    store(point, 0u, bitcast<u32>(vector.x));
    store(point, 1u, bitcast<u32>(vector.y));
    store(point, 2u, bitcast<u32>(vector.z));
}
