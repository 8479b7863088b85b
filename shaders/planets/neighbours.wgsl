// Visits a particle's neighbours. The file that includes this one declares `const IS_MUTUAL`, whether those that
// only reach the particle count too, and `fn visit(other: u32, offset: vec3<f32>, square: f32)`.

#include "numerics/entry.wgsl"
#include "planets/material.wgsl"
#include "planets/walk.wgsl"

const TINY: f32 = 1e-20;

@group(0) @binding(4) var<storage, read> motions: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read> order: array<Entry>;
@group(0) @binding(6) var<storage, read_write> particles: array<Particle>;

fn is_in_reach(square: f32, own_reach: f32, other_reach: f32) -> bool {
    let reach = select(own_reach, max(own_reach, other_reach), IS_MUTUAL);
    return square < reach * reach;
}

fn visit_neighbours(index: u32) {
    let place = places[index];
    let team = team_of(index);
    var node = 0u;
    while is_in_tree(node) {
        if is_in_reach(gap_squared(team, nodes[node].low, nodes[node].high), team.reach, nodes[node].reach) {
            if node < constants.first_leaf {
                node = BRANCHES * node + 1u;
                continue;
            }
            // Marking first lets each thread then spend its time on its own neighbours alone.
            let others = particles_of(node);
            var marks = 0u;
            for (var other = others.x; other < others.y; other++) {
                let offset = place.xyz - places[other].xyz;
                marks |= u32(is_in_reach(dot(offset, offset), place.w, places[other].w)) << (other - others.x);
            }
            for (; marks != 0u; marks &= marks - 1u) {
                let other = others.x + firstTrailingBit(marks);
                let offset = place.xyz - places[other].xyz;
                visit(other, offset, dot(offset, offset));
            }
        }
        node = after(node);
    }
}
