// Visits a particle's neighbours. The file that includes this one declares two things:
// - `fn visit(other: u32, offset: vec3<f32>, distance_squared: f32)`, which is called for each neighbour;
// - `const IS_SYMMETRIC`: whether a neighbour also counts if only its own support radius spans the distance.

#include "numerics/entry.wgsl"
#include "planets/material.wgsl"
#include "planets/walk.wgsl"

const EPSILON: f32 = 1e-20;
// The widest walk group, in support radii. It is narrower than for gravity: groups do not change who the neighbours
// are, and one wide group holds up the whole pass.
const MAX_NEIGHBOUR_GROUP_WIDTH: f32 = 4.0;

// Sorted. Each has the internal energy in `w`.
@group(0) @binding(4) var<storage, read> velocities: array<vec4<f32>>;
@group(0) @binding(5) var<storage, read> order: array<SortEntry>;
@group(0) @binding(6) var<storage, read_write> particles: array<Particle>;

fn is_in_support(distance_squared: f32, own_support: f32, other_support: f32) -> bool {
    let support_radius = select(own_support, max(own_support, other_support), IS_SYMMETRIC);
    return distance_squared < support_radius * support_radius;
}

fn neighbour_bit(position: vec4<f32>, other: u32) -> u32 {
    let offset = position.xyz - positions[other].xyz;
    return u32(is_in_support(dot(offset, offset), position.w, positions[other].w));
}

fn four_neighbour_bits(position: vec4<f32>, first: u32) -> u32 {
    let bits = vec4(
        neighbour_bit(position, first),
        neighbour_bit(position, first + 1u),
        neighbour_bit(position, first + 2u),
        neighbour_bit(position, first + 3u),
    );
    return dot(bits, vec4(1u, 2u, 4u, 8u));
}

// A bit for each of a leaf's particles that is a neighbour. It has no loop, so that the loads overlap.
fn neighbour_mask(position: vec4<f32>, others: vec2<u32>) -> u32 {
    let lower = four_neighbour_bits(position, others.x) | (four_neighbour_bits(position, others.x + 4u) << 4u);
    let upper = four_neighbour_bits(position, others.x + 8u) | (four_neighbour_bits(position, others.x + 12u) << 4u);
    return extractBits(lower | (upper << 8u), 0u, others.y - others.x);
}

fn visit_neighbours(index: u32) {
    let position = positions[index];
    let group = walk_group_of(index, MAX_NEIGHBOUR_GROUP_WIDTH);
    var node = 0u;
    while is_in_tree(node) {
        let gap_squared = distance_squared_to_box(group, nodes[node].box_min, nodes[node].box_max);
        if is_in_support(gap_squared, group.max_support, nodes[node].max_support) {
            if node < constants.first_leaf {
                node = BRANCHING * node + 1u;
                continue;
            }
            // Making the mask first lets each thread then spend its time on its own neighbours alone.
            let others = particle_range_of(node);
            for (var bits = neighbour_mask(position, others); bits != 0u; bits &= bits - 1u) {
                let other = others.x + firstTrailingBit(bits);
                let offset = position.xyz - positions[other].xyz;
                visit(other, offset, dot(offset, offset));
            }
        }
        node = next_after(node);
    }
}
