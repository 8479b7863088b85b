// Finds each point's nearest neighbours and their weights. `geometry/neighbours.rs` is the twin, and explains it.
// Trusted: a search visits each node at most once; heap indices stay below `others`, which the host keeps below
// `MOST_NEIGHBOURS` and below the count of points.
#include "markov/graph.wgsl"

const MOST_NEIGHBOURS = 64u;
const LEAF_POINTS = 16u;
const KEY_BITS = 15u;
const UNIT: f32 = 1.0 / 536870912.0;

struct Node {
    low: vec4<i32>,
    high: vec4<i32>,
}

// The first point of this dispatch, and the end.
@group(0) @binding(1) var<uniform> span: vec2<u32>;
@group(0) @binding(2) var<storage, read> points: array<vec4<i32>>;
@group(0) @binding(3) var<storage, read> nodes: array<Node>;
@group(0) @binding(4) var<storage, read_write> columns: array<vec4<u32>>;
@group(0) @binding(5) var<storage, read_write> weights: array<vec4<u32>>;

// A heap of (key, index), with the furthest first.
var<private> found: array<vec2<u32>, MOST_NEIGHBOURS>;

fn is_nearer(a: vec2<u32>, b: vec2<u32>) -> bool {
    return a.x < b.x || (a.x == b.x && a.y < b.y);
}

fn replace_top(entry: vec2<u32>) {
    var slot = 0u;
    for (var child = 1u; child < shape.others; child = 2u * slot + 1u) {
        if child + 1u < shape.others && is_nearer(found[child], found[child + 1u]) {
            child++;
        }
        if !is_nearer(entry, found[child]) {
            break;
        }
        found[slot] = found[child];
        slot = child;
    }
    found[slot] = entry;
}

fn reach_of_run(own: u32, first: u32) -> u32 {
    var reach = vec4(0);
    for (var other = first; other <= first + shape.others; other++) {
        reach = max(reach, abs(points[other] - points[own]));
    }
    return u32(max(reach.x, max(reach.y, reach.z)));
}

fn shift_for(own: u32) -> u32 {
    let before = reach_of_run(own, max(own, shape.others) - shape.others);
    let after = reach_of_run(own, min(own, shape.points - 1u - shape.others));
    return max(33u - countLeadingZeros(min(before, after)), KEY_BITS) - KEY_BITS;
}

fn key(gap: vec3<i32>, shift: u32, index: u32) -> vec2<u32> {
    let scaled = min(vec3<u32>(gap) >> vec3(shift), vec3(1u << KEY_BITS));
    return vec2(dot(scaled, scaled), index);
}

// The node after `node` in a walk of the tree under `root` that skips its children, or 0 at the walk's end.
fn after(node: u32, root: u32) -> u32 {
    let climb = countTrailingZeros(node + 1u);
    return select((node + 1u) >> climb, 0u, climb >= firstLeadingBit(node) - firstLeadingBit(root));
}

fn search(own: u32, shift: u32, root: u32, leaves: u32) {
    let position = points[own].xyz;
    var node = root;
    while node != 0u {
        let first = ((node << (firstLeadingBit(leaves) - firstLeadingBit(node))) - leaves) * LEAF_POINTS;
        let gap = max(max(nodes[node].low.xyz - position, position - nodes[node].high.xyz), vec3(0));
        let is_near = first < shape.points && is_nearer(key(gap, shift, first), found[0]);
        if is_near && node < leaves {
            node *= 2u;
            continue;
        }
        let end = select(first, min(first + LEAF_POINTS, shape.points), is_near);
        for (var other = first; other < end; other++) {
            let offered = key(abs(points[other].xyz - position), shift, other);
            if other != own && is_nearer(offered, found[0]) {
                replace_top(offered);
            }
        }
        node = after(node, root);
    }
}

// By insertion. Rows in the same order make the steps' reads of neighbouring threads fall together.
fn sort_by_index() {
    for (var sorted = 1u; sorted < shape.others; sorted++) {
        let index = found[sorted].y;
        var slot = sorted;
        // Mesa 22's OpenGL sorts wrongly if the comparison is part of the loop's condition.
        for (; slot > 0u; slot--) {
            let before = found[slot - 1u].y;
            if before < index {
                break;
            }
            found[slot].y = before;
        }
        found[slot].y = index;
    }
}

fn four_columns(own: u32, first: u32) -> vec4<u32> {
    let listed = vec4(found[first].y, found[first + 1u].y, found[first + 2u].y, found[first + 3u].y);
    return select(vec4(own), listed, first + vec4(0u, 1u, 2u, 3u) < vec4(shape.others));
}

fn weight(own: u32, other: u32) -> f32 {
    let offset = vec3<f32>((points[other] - points[own]).xyz) * UNIT;
    return select(exp(-dot(offset, offset) * shape.inverse_t), 0.0, other == own);
}

fn two_weights(own: u32, others: vec2<u32>) -> u32 {
    return pack2x16unorm(vec2(weight(own, others.x), weight(own, others.y)));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let own = span.x + item_index(thread);
    if own >= span.y {
        return;
    }
    for (var slot = 0u; slot < shape.others; slot++) {
        found[slot] = vec2(0xffffffffu);
    }
    let shift = shift_for(own);
    let leaves = arrayLength(&nodes) / 2u;
    var node = leaves + own / LEAF_POINTS;
    search(own, shift, node, leaves);
    for (; node > 1u; node /= 2u) {
        search(own, shift, node ^ 1u, leaves);
    }
    sort_by_index();

    for (var octet = 0u; octet < shape.octets; octet++) {
        let first = four_columns(own, 8u * octet);
        let second = four_columns(own, 8u * octet + 4u);
        columns[columns_at(own, octet).x] = first;
        columns[columns_at(own, octet).y] = second;
        weights[weights_at(own, octet)] =
            vec4(two_weights(own, first.xy), two_weights(own, first.zw), two_weights(own, second.xy), two_weights(own, second.zw));
    }
}
