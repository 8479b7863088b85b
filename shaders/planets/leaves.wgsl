// The moments and the bounds of each leaf, from its particles.

#include "planets/merge.wgsl"

@group(0) @binding(3) var<storage, read> places: array<vec4<f32>>;

fn part(index: u32) -> Node {
    let place = places[index];
    return Node(place.xyz, 1.0, vec3(0.0), 0.0, vec3(0.0), 0.0, place.xyz, place.w, place.xyz, place.w);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let leaf = item_index(thread);
    if !is_idle(leaf * LEAF_SIZE) {
        nodes[constants.first_leaf + leaf] = merged(leaf * LEAF_SIZE, min((leaf + 1u) * LEAF_SIZE, constants.count));
    }
}
