// The walk that the SPH sums share. `operations/sph.rs` has their equations.
//
// The file that includes this one declares `visit`, and `IS_SYMMETRIC`, which says whether a neighbour also counts if
// only its own kernel reaches the point.

#include "numerics/wendland.wgsl"
#include "operations/tree.wgsl"

// The kernel is this times `kernel_shape`, over the cube of its reach.
const KERNEL_SCALE: f32 = 3.342253805;

// The longest reach of any point under each node.
@group(0) @binding(4) var<storage, read> reaches: array<f32>;

var<private> own: Point;

// `1 - distance / reach` within the reach, and 0 beyond it.
fn nearness(distance: f32, inverse_reach: f32) -> f32 {
    return max(1.0 - distance * inverse_reach, 0.0);
}

// The kernel's gradient is minus this times the offset.
fn gradient(distance: f32, inverse_reach: f32) -> f32 {
    let scaled = nearness(distance, inverse_reach) * inverse_reach;
    return STEEPNESS * KERNEL_SCALE * (scaled * scaled * scaled) * (inverse_reach * inverse_reach);
}

// Visits every neighbour of the point `index`, and the point itself. The threads of a leaf take the same path.
fn visit_neighbours(index: u32) {
    own = points[index];
    let leaf = bounds[leaf_of(index)];
    let own_reach = reaches[leaf_of(index)];
    var node = ROOT;
    while node != 0u {
        let reach = select(own_reach, max(own_reach, reaches[node]), IS_SYMMETRIC);
        if gap_squared(bounds[node], leaf) < reach * reach {
            if node < chunk.leaves {
                node *= 2u;
                continue;
            }
            let range = points_of(node);
            for (var other = range.x; other < range.y; other++) {
                let offset = offset_between(points[other], own);
                if dot(offset, offset) < reach * reach {
                    visit(other, offset, length(offset));
                }
            }
        }
        node = node_after(node, ROOT);
    }
}
