// Barnes-Hut gravity with quadrupoles. `sims/planets/gravity.rs` is the twin.

#include "planets/attraction.wgsl"
#include "planets/walk.wgsl"

const OPENING: f32 = 0.7;
const LOOSE: f32 = 6.0;

@group(0) @binding(4) var<storage, read_write> pulls: array<vec4<f32>>;

// The softened field to second order about the node's centre.
fn attraction_of_node(node: u32, offset: vec3<f32>) -> vec4<f32> {
    let count = nodes[node].count;
    let squares = nodes[node].squares;
    let products = nodes[node].products;
    let inverse = inverse_distance(offset);
    let square = inverse * inverse;
    let turned = squares * offset + products * offset.yzx + products.zxy * offset.zxy;
    let projected = dot(turned, offset) * square;
    let trace = squares.x + squares.y + squares.z;
    let radial = count + (7.5 * projected - 1.5 * trace) * square;
    let depth = count + (1.5 * projected - 0.5 * trace) * square;
    return inverse * vec4(square * (radial * offset - 3.0 * square * turned), -depth);
}

// Four at a time, so that their loads overlap.
fn attraction_of_leaf(leaf: u32, position: vec3<f32>) -> vec4<f32> {
    let sources = particles_of(leaf);
    var pull = vec4(0.0);
    var source = sources.x;
    for (; source + 4u <= sources.y; source += 4u) {
        pull += attraction(places[source].xyz - position);
        pull += attraction(places[source + 1u].xyz - position);
        pull += attraction(places[source + 2u].xyz - position);
        pull += attraction(places[source + 3u].xyz - position);
    }
    for (; source < sources.y; source++) {
        pull += attraction(places[source].xyz - position);
    }
    return pull;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if is_idle(index) {
        return;
    }
    let position = places[index].xyz;
    let team = team_of(index, LOOSE);
    var pull = vec4(0.0);
    var node = 0u;
    while is_in_tree(node) {
        let centre = nodes[node].centre;
        let opening_distance = nodes[node].radius * (1.0 / OPENING);
        let is_near = gap_squared(team, centre, centre) < opening_distance * opening_distance;
        if !is_near {
            pull += attraction_of_node(node, centre - position);
        } else if node < constants.first_leaf {
            node = BRANCHES * node + 1u;
            continue;
        } else {
            pull += attraction_of_leaf(node, position);
        }
        node = after(node);
    }
    pulls[index] = pull;
}
