// Barnes-Hut gravity with quadrupoles. `sims/planets/gravity.rs` does the same on the CPU, and
// `sims/planets/tree.rs` documents the constants.

#include "numerics/multipole.wgsl"
#include "planets/point_gravity.wgsl"
#include "planets/walk.wgsl"

const OPENING_ANGLE: f32 = 0.7;
const MAX_GROUP_WIDTH: f32 = 6.0;

// At each sorted particle: the acceleration, and in `w` the potential, for particles of unit mass.
@group(0) @binding(4) var<storage, read_write> gravity_fields: array<vec4<f32>>;

// The softened field of a node's monopole and quadrupole. `offset` leads from the particle to the node's centre.
fn node_gravity(node: u32, offset: vec3<f32>) -> vec4<f32> {
    let count = nodes[node].count;
    let diagonal = nodes[node].diagonal_moments;
    let off_diagonal = nodes[node].off_diagonal_moments;
    let inverse_distance = softened_inverse_distance(offset);
    return multipole_gravity(offset, inverse_distance, count, diagonal, off_diagonal);
}

// Sums over a leaf's particles four at a time, so that their loads overlap.
fn leaf_gravity(leaf: u32, position: vec3<f32>) -> vec4<f32> {
    let sources = particle_range_of(leaf);
    var gravity = vec4(0.0);
    var source = sources.x;
    for (; source + 4u <= sources.y; source += 4u) {
        gravity += point_gravity(positions[source].xyz - position);
        gravity += point_gravity(positions[source + 1u].xyz - position);
        gravity += point_gravity(positions[source + 2u].xyz - position);
        gravity += point_gravity(positions[source + 3u].xyz - position);
    }
    for (; source < sources.y; source++) {
        gravity += point_gravity(positions[source].xyz - position);
    }
    return gravity;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if is_idle(index) {
        return;
    }
    let position = positions[index].xyz;
    let group = walk_group_of(index, MAX_GROUP_WIDTH);
    var gravity = vec4(0.0);
    var node = 0u;
    while is_in_tree(node) {
        let centre = nodes[node].centre;
        let opening_distance = nodes[node].radius * (1.0 / OPENING_ANGLE);
        let is_near = distance_squared_to_box(group, centre, centre) < opening_distance * opening_distance;
        if !is_near {
            gravity += node_gravity(node, centre - position);
        } else if node < constants.first_leaf {
            node = BRANCHING * node + 1u;
            continue;
        } else {
            gravity += leaf_gravity(node, position);
        }
        node = next_after(node);
    }
    gravity_fields[index] = gravity;
}
