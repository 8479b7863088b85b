// Finds each point's nearest neighbours and their weights. `geometry/neighbours.rs` does the same search on
// the CPU, and explains it.
#include "markov/graph.wgsl"

const MAX_NEIGHBOURS = 64u;
const LEAF_POINTS = 16u;
const KEY_BITS = 15u;
const UNIT: f32 = 1.0 / 536870912.0;

struct Node {
    low: vec4<i32>,
    high: vec4<i32>,
}

// The first point of this dispatch, and the end of its range.
@group(0) @binding(1) var<uniform> point_range: vec2<u32>;
@group(0) @binding(2) var<storage, read> points: array<vec4<i32>>;
@group(0) @binding(3) var<storage, read> nodes: array<Node>;
@group(0) @binding(4) var<storage, read_write> columns: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> weights: array<vec4<u32>>;

// A max-heap of the nearest points so far, as (squared distance, index).
var<private> heap: array<vec2<u32>, MAX_NEIGHBOURS>;

fn is_nearer(a: vec2<u32>, b: vec2<u32>) -> bool {
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}

// Replaces the furthest point in the heap with `entry`, and sifts that down.
fn replace_top(entry: vec2<u32>) {
    var slot = 0u;
    for (var child = 1u; child < graph.neighbours; child = 2u * slot + 1u) {
        if child + 1u < graph.neighbours && is_nearer(heap[child], heap[child + 1u]) {
            child++;
        }
        if !is_nearer(entry, heap[child]) {
            break;
        }
        heap[slot] = heap[child];
        slot = child;
    }
    heap[slot] = entry;
}

// The largest coordinate difference between point `own` and the `neighbours + 1` consecutive points from `first`.
fn extent_of_run(own: u32, first: u32) -> u32 {
    var extent = vec4(0);
    for (var other = first; other <= first + graph.neighbours; other++) {
        extent = max(extent, abs(points[other] - points[own]));
    }
    return u32(max(extent.x, max(extent.y, extent.z)));
}

// The bits to drop from a coordinate difference, so that those of the nearest neighbours fit in `KEY_BITS`.
fn shift_for(own: u32) -> u32 {
    let before = extent_of_run(own, max(own, graph.neighbours) - graph.neighbours);
    let after = extent_of_run(own, min(own, graph.points - 1u - graph.neighbours));
    return max(33u - countLeadingZeros(min(before, after)), KEY_BITS) - KEY_BITS;
}

// The heap entry for a point whose coordinates differ by `gap`.
fn key(gap: vec3<i32>, shift: u32, index: u32) -> vec2<u32> {
    let scaled = min(vec3<u32>(gap) >> vec3(shift), vec3(1u << KEY_BITS));
    return vec2(dot(scaled, scaled), index);
}

// The node after `node` in a walk of the tree under `root` that skips its children, or 0 at the walk's end.
fn next_node(node: u32, root: u32) -> u32 {
    let climb = countTrailingZeros(node + 1u);
    return select((node + 1u) >> climb, 0u, climb >= firstLeadingBit(node) - firstLeadingBit(root));
}

// Offers the heap every point under `root` that could be nearer to point `own` than the furthest so far.
fn search(own: u32, shift: u32, root: u32, leaves: u32) {
    let position = points[own].xyz;
    var node = root;
    while node != 0u {
        let first = ((node << (firstLeadingBit(leaves) - firstLeadingBit(node))) - leaves) * LEAF_POINTS;
        let gap = max(max(nodes[node].low.xyz - position, position - nodes[node].high.xyz), vec3(0));
        let is_near = first < graph.points && is_nearer(key(gap, shift, first), heap[0]);
        if is_near && node < leaves {
            node *= 2u;
            continue;
        }
        let end = select(first, min(first + LEAF_POINTS, graph.points), is_near);
        for (var other = first; other < end; other++) {
            let candidate = key(abs(points[other].xyz - position), shift, other);
            if other != own && is_nearer(candidate, heap[0]) {
                replace_top(candidate);
            }
        }
        node = next_node(node, root);
    }
}

// An insertion sort. With every row in index order, neighbouring threads of a step read nearby values.
fn sort_by_index() {
    for (var sorted = 1u; sorted < graph.neighbours; sorted++) {
        let index = heap[sorted].y;
        var slot = sorted;
        // Mesa 22's OpenGL sorts wrongly if the comparison is part of the loop's condition.
        for (; slot > 0u; slot--) {
            let before = heap[slot - 1u].y;
            if before < index {
                break;
            }
            heap[slot].y = before;
        }
        heap[slot].y = index;
    }
}

// Four of the sorted neighbours, from `first`. Those past the row's end are padded with the point itself.
fn four_columns(own: u32, first: u32) -> vec4<u32> {
    let listed = vec4(heap[first].y, heap[first + 1u].y, heap[first + 2u].y, heap[first + 3u].y);
    return select(vec4(own), listed, first + vec4(0u, 1u, 2u, 3u) < vec4(graph.neighbours));
}

fn weight(own: u32, other: u32) -> f32 {
    let offset = vec3<f32>((points[other] - points[own]).xyz) * UNIT;
    return select(exp(-dot(offset, offset) * graph.inverse_t), 0.0, other == own);
}

fn two_weights(own: u32, neighbours: vec2<u32>) -> u32 {
    return pack2x16unorm(vec2(weight(own, neighbours.x), weight(own, neighbours.y)));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let own = point_range.x + item_index(thread);
    if own >= point_range.y {
        return;
    }
    for (var slot = 0u; slot < graph.neighbours; slot++) {
        heap[slot] = vec2(0xffffffffu);
    }

    // From the point's own leaf outwards, so that near points come first and rule out most of the tree.
    let shift = shift_for(own);
    let leaves = graph.leaves;
    var node = leaves + own / LEAF_POINTS;
    search(own, shift, node, leaves);
    for (; node > 1u; node /= 2u) {
        search(own, shift, node ^ 1u, leaves);
    }
    sort_by_index();

    for (var octet = 0u; octet < graph.octets; octet++) {
        let first = four_columns(own, 8u * octet);
        let second = four_columns(own, 8u * octet + 4u);
        columns[columns_indices(own, octet).x] = first;
        columns[columns_indices(own, octet).y] = second;
        weights[weights_index(own, octet)] = vec4(
            two_weights(own, first.xy),
            two_weights(own, first.zw),
            two_weights(own, second.xy),
            two_weights(own, second.zw),
        );
    }
}
