// The moments and the bounds of each leaf, from its particles.

#include "planets/merge.wgsl"

// Sorted. Each has the support radius in `w`.
@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;

// A node for one particle.
fn child(index: u32) -> Node {
    let position = positions[index].xyz;
    let support = positions[index].w;
    return Node(position, 1.0, vec3(0.0), 0.0, vec3(0.0), 0.0, position, support, position, support);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let leaf = item_index(thread);
    if !is_idle(leaf * LEAF_SIZE) {
        nodes[constants.first_leaf + leaf] = merged(leaf * LEAF_SIZE, min((leaf + 1u) * LEAF_SIZE, constants.count));
    }
}
