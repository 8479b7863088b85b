// Visits a particle's neighbours. The file that includes this one declares `const IS_MUTUAL`, whether those that
// only reach the particle count too, and `fn visit(other: u32, offset: vec3<f32>, square: f32)`.

#include "numerics/entry.wgsl"
#include "planets/material.wgsl"
#include "planets/walk.wgsl"

const TINY: f32 = 1e-20;
// Stricter than for gravity. Teams do not change who the neighbours are, and one wide team holds up the whole pass.
const LOOSE_FOR_NEIGHBOURS: f32 = 4.0;

@group(0) @binding(4) var<storage, read> motions: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read> order: array<Entry>;
@group(0) @binding(6) var<storage, read_write> particles: array<Particle>;

fn is_in_reach(square: f32, own_reach: f32, other_reach: f32) -> bool {
    let reach = select(own_reach, max(own_reach, other_reach), IS_MUTUAL);
    return square < reach * reach;
}

fn mark(place: vec4<f32>, other: u32) -> u32 {
    let offset = place.xyz - places[other].xyz;
    return u32(is_in_reach(dot(offset, offset), place.w, places[other].w));
}

fn mark_four(place: vec4<f32>, first: u32) -> u32 {
    let marks = vec4(mark(place, first), mark(place, first + 1u), mark(place, first + 2u), mark(place, first + 3u));
    return dot(marks, vec4(1u, 2u, 4u, 8u));
}

// A bit for each of a leaf's particles that is a neighbour. It has no loop, so that the loads overlap.
fn mark_leaf(place: vec4<f32>, others: vec2<u32>) -> u32 {
    let lower = mark_four(place, others.x) | (mark_four(place, others.x + 4u) << 4u);
    let upper = mark_four(place, others.x + 8u) | (mark_four(place, others.x + 12u) << 4u);
    return extractBits(lower | (upper << 8u), 0u, others.y - others.x);
}

fn visit_neighbours(index: u32) {
    let place = places[index];
    let team = team_of(index, LOOSE_FOR_NEIGHBOURS);
    var node = 0u;
    while is_in_tree(node) {
        if is_in_reach(gap_squared(team, nodes[node].low, nodes[node].high), team.reach, nodes[node].reach) {
            if node < constants.first_leaf {
                node = BRANCHES * node + 1u;
                continue;
            }
            // Marking first lets each thread then spend its time on its own neighbours alone.
            let others = particles_of(node);
            for (var marks = mark_leaf(place, others); marks != 0u; marks &= marks - 1u) {
                let other = others.x + firstTrailingBit(marks);
                let offset = place.xyz - places[other].xyz;
                visit(other, offset, dot(offset, offset));
            }
        }
        node = after(node);
    }
}
