// One level of the tree: each node gathers from its children.

#include "planets/merge.wgsl"

// The index of the level's first node, and one past its last.
@group(0) @binding(3) var<uniform> level: vec2<u32>;

fn child(index: u32) -> Node {
    return nodes[index];
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let parent = level.x + item_index(thread);
    let first_child = BRANCHING * parent + 1u;
    if parent < level.y && nodes[first_child].count > 0.0 {
        nodes[parent] = merged(first_child, first_child + BRANCHING);
    }
}
