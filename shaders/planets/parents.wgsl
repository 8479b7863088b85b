// One level of the tree: each node gathers from its children.

#include "planets/merge.wgsl"

// The level's first node, and its end.
@group(0) @binding(3) var<uniform> level: vec2<u32>;

fn part(index: u32) -> Node {
    return nodes[index];
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let parent = level.x + item_index(thread);
    let first_child = BRANCHES * parent + 1u;
    if parent < level.y && nodes[first_child].count > 0.0 {
        nodes[parent] = merged(first_child, first_child + BRANCHES);
    }
}
