// Walking the tree with no stack. The threads of a team ask the same questions, so they take the same way and read
// the same memory, with no barrier and no subgroup feature.
// Trusted: a walk only moves forwards through the nodes, whose numbers follow from the count whatever the positions
// are; the sort permutes valid numbers; `places` holds whole leaves; and the host checks each particle's layer.

#include "planets/node.wgsl"

const TEAM_SIZE = 2u * LEAF_SIZE;
// Where a walk has left the tree.
const END = 0xffffffffu;

@group(0) @binding(2) var<storage, read> nodes: array<Node>;
@group(0) @binding(3) var<storage, read> places: array<vec4<f32>>;

// Whom a walk is for.
struct Team {
    low: vec3<f32>,
    high: vec3<f32>,
    reach: f32,
}

// The particle's team, or the particle alone if that is wider than `loose` times its least reach.
fn team_of(index: u32, loose: f32) -> Team {
    let leaf = constants.first_leaf + index / TEAM_SIZE * (TEAM_SIZE / LEAF_SIZE);
    let first = nodes[leaf];
    let second = nodes[leaf + u32(nodes[leaf + 1u].count > 0.0)];
    let team = Team(min(first.low, second.low), max(first.high, second.high), max(first.reach, second.reach));
    if distance(team.low, team.high) <= loose * min(first.least_reach, second.least_reach) {
        return team;
    }
    return Team(places[index].xyz, places[index].xyz, places[index].w);
}

fn gap_squared(team: Team, low: vec3<f32>, high: vec3<f32>) -> f32 {
    let gap = max(max(team.low - high, low - team.high), vec3(0.0));
    return dot(gap, gap);
}

// The node that follows this one and all below it.
fn after(node: u32) -> u32 {
    var index = node;
    while index != 0u && index % BRANCHES == 0u {
        index = index / BRANCHES - 1u;
    }
    return select(index + 1u, END, index == 0u);
}

fn is_in_tree(node: u32) -> bool {
    return node != END && nodes[node].count > 0.0;
}

// The first of a leaf's particles, and their end.
fn particles_of(leaf: u32) -> vec2<u32> {
    let first = (leaf - constants.first_leaf) * LEAF_SIZE;
    return vec2(first, min(first + LEAF_SIZE, constants.count));
}
