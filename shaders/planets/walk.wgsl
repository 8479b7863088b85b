// Walks the tree with no stack. The threads of a walk group test nodes against the same box, so they take the same
// path and read the same memory, with no barrier and no subgroup feature.

#include "planets/node.wgsl"

const WALK_GROUP_SIZE = 2u * LEAF_SIZE;
// The node index of a walk that has left the tree.
const END = 0xffffffffu;

@group(0) @binding(2) var<storage, read> nodes: array<Node>;
// Sorted. Each has the support radius in `w`.
@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;

// The bounds of the particles that share a walk.
struct WalkGroup {
    box_min: vec3<f32>,
    box_max: vec3<f32>,
    max_support: f32,
}

// The particle's walk group, or the particle alone if that is wider than `max_width` times its smallest support.
fn walk_group_of(index: u32, max_width: f32) -> WalkGroup {
    let leaf = constants.first_leaf + index / WALK_GROUP_SIZE * (WALK_GROUP_SIZE / LEAF_SIZE);
    let first = nodes[leaf];
    let second = nodes[leaf + u32(nodes[leaf + 1u].count > 0.0)];
    let group = WalkGroup(
        min(first.box_min, second.box_min),
        max(first.box_max, second.box_max),
        max(first.max_support, second.max_support),
    );
    if distance(group.box_min, group.box_max) <= max_width * min(first.min_support, second.min_support) {
        return group;
    }
    return WalkGroup(positions[index].xyz, positions[index].xyz, positions[index].w);
}

fn distance_squared_to_box(group: WalkGroup, box_min: vec3<f32>, box_max: vec3<f32>) -> f32 {
    let gap = max(max(group.box_min - box_max, box_min - group.box_max), vec3(0.0));
    return dot(gap, gap);
}

// The node that follows this one and all below it.
fn next_after(node: u32) -> u32 {
    var index = node;
    while index != 0u && index % BRANCHING == 0u {
        index = index / BRANCHING - 1u;
    }
    return select(index + 1u, END, index == 0u);
}

fn is_in_tree(node: u32) -> bool {
    return node != END && nodes[node].count > 0.0;
}

// The index of a leaf's first particle, and one past its last.
fn particle_range_of(leaf: u32) -> vec2<u32> {
    let first = (leaf - constants.first_leaf) * LEAF_SIZE;
    return vec2(first, min(first + LEAF_SIZE, constants.count));
}
