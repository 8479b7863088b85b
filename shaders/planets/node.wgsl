// A node of the tree. `sims/planets/tree.rs` is the twin, and documents the tree.

#include "planets/pass.wgsl"

const LEAF_SIZE = 16u;
const BRANCHES = 8u;

struct Node {
    centre: vec3<f32>,
    count: f32,
    squares: vec3<f32>,
    radius: f32,
    products: vec3<f32>,
    padding: f32,
    low: vec3<f32>,
    least_reach: f32,
    high: vec3<f32>,
    reach: f32,
}
