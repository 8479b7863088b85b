// Each point's nearest neighbours, in order. `operations/knn.rs` explains the search.

#include "operations/tree.wgsl"

const MAX_NEIGHBOURS = 128u;
// Stands for the first neighbour of a point whose neighbours f32 cannot put in order.
const UNDECIDED = 0xffffffffu;
// Rounding moves a distance by less than half this fraction of the coordinates that it is between.
const ROUNDING: f32 = 5e-7;
// The square of a smaller distance may underflow.
const MIN_DISTANCE: f32 = 1e-18;

// The squared distances and the indices of the nearest points so far, in order. One more is kept than is wanted.
var<private> distances: array<f32, MAX_NEIGHBOURS + 1u>;
var<private> indices: array<u32, MAX_NEIGHBOURS + 1u>;
var<private> furthest: f32;

fn insert(distance_squared: f32, index: u32) {
    var slot = chunk.width;
    for (; slot > 0u; slot--) {
        let before = distances[slot - 1u];
        if before <= distance_squared {
            break;
        }
        distances[slot] = before;
        indices[slot] = indices[slot - 1u];
    }
    distances[slot] = distance_squared;
    indices[slot] = index;
    furthest = distances[chunk.width];
}

fn search(position: vec3<f32>, root: u32) {
    var node = root;
    while node != 0u {
        if gap_squared(bounds[node], Bounds(position, position)) < furthest {
            if node < chunk.leaves {
                node *= 2u;
                continue;
            }
            let range = points_of(node);
            for (var other = range.x; other < range.y; other++) {
                let offset = points[other].position - position;
                if dot(offset, offset) < furthest {
                    insert(dot(offset, offset), other);
                }
            }
        }
        node = node_after(node, root);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let own = chunk.first + item_index(thread);
    if own >= chunk.end {
        return;
    }
    // The whole cloud lies within a distance of 4.
    furthest = 100.0;
    for (var slot = 0u; slot <= chunk.width; slot++) {
        distances[slot] = furthest;
    }

    // From the point's own leaf outwards, so that near points come first and rule out most of the tree.
    let position = points[own].position;
    search(position, leaf_of(own));
    for (var node = leaf_of(own); node > ROOT; node /= 2u) {
        search(position, node ^ 1u);
    }

    var is_decided = true;
    for (var slot = 0u; slot < chunk.width; slot++) {
        let next = sqrt(distances[slot + 1u]);
        let margin = ROUNDING * (length(position) + 2.0 * next) + MIN_DISTANCE;
        is_decided = is_decided && next - sqrt(distances[slot]) > margin;
        store(own, slot, indices[slot]);
    }
    if !is_decided {
        store(own, 0u, UNDECIDED);
    }
}
