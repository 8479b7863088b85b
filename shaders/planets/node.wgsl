// A node of the tree. `sims/planets/tree.rs` documents the tree and the members.

#include "planets/pass.wgsl"

const LEAF_SIZE = 16u;
const BRANCHING = 8u;

struct Node {
    centre: vec3<f32>,
    count: f32,
    diagonal_moments: vec3<f32>,
    radius: f32,
    off_diagonal_moments: vec3<f32>,
    padding: f32,
    box_min: vec3<f32>,
    min_support: f32,
    box_max: vec3<f32>,
    max_support: f32,
}
