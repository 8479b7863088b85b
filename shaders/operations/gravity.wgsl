// Each point's gravitational acceleration. `operations/gravity.rs` does the same on the CPU. The chunk's setting is the
// square of the softening length.

#include "numerics/multipole.wgsl"
#include "operations/tree.wgsl"

// The masses under one node. Its `centre` has their total.
struct Multipole {
    centre: Point,
    diagonal: vec3<f32>,
    // Within this distance of the centre, the moments are too coarse.
    opening_distance: f32,
    off_diagonal: vec3<f32>,
}

@group(0) @binding(4) var<storage, read> multipoles: array<Multipole>;

// One over the softened distance, or 0 where that distance is 0.
fn softened_inverse(offset: vec3<f32>) -> f32 {
    let softened = dot(offset, offset) + chunk.setting;
    return select(0.0, inverseSqrt(softened), softened > 0.0);
}

fn leaf_gravity(leaf: u32, own: Point) -> vec3<f32> {
    let range = points_of(leaf);
    var sum = vec3(0.0);
    for (var other = range.x; other < range.y; other++) {
        let offset = offset_between(own, points[other]);
        let inverse_distance = softened_inverse(offset);
        sum += (offset * inverse_distance) * (points[other].mass * inverse_distance * inverse_distance);
    }
    return sum;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = chunk.first + item_index(thread);
    if index >= chunk.end {
        return;
    }
    let own = points[index];
    let leaf = bounds[leaf_of(index)];

    var acceleration = vec3(0.0);
    var node = ROOT;
    while node != 0u {
        let group = multipoles[node];
        let gap = gap_squared(leaf, Bounds(group.centre.position, group.centre.position));
        if group.centre.mass > 0.0 {
            if gap > group.opening_distance * group.opening_distance {
                let offset = offset_between(own, group.centre);
                let inverse_distance = softened_inverse(offset);
                acceleration +=
                    multipole_gravity(offset, inverse_distance, group.centre.mass, group.diagonal, group.off_diagonal).xyz;
            } else if node < chunk.leaves {
                node *= 2u;
                continue;
            } else {
                acceleration += leaf_gravity(node, own);
            }
        }
        node = node_after(node, ROOT);
    }
    store_vector(index, acceleration);
}
