// Makes a node from its parts. The file that includes this one declares `fn part(index: u32) -> Node`.

#include "planets/node.wgsl"

@group(0) @binding(2) var<storage, read_write> nodes: array<Node>;

// The first part is not empty.
fn merged(first: u32, end: u32) -> Node {
    var node = part(first);
    var shift = vec3(0.0);
    for (var index = first + 1u; index < end; index++) {
        let other = part(index);
        node.count += other.count;
        shift += other.count * (other.centre - node.centre);
    }
    node.centre += shift / node.count;
    node.squares = vec3(0.0);
    node.products = vec3(0.0);
    for (var index = first; index < end; index++) {
        let other = part(index);
        if other.count == 0.0 {
            break;
        }
        let offset = other.centre - node.centre;
        node.squares += other.squares + other.count * offset * offset;
        node.products += other.products + other.count * offset * offset.yzx;
        node.radius = max(node.radius, length(offset) + other.radius);
        node.low = min(node.low, other.low);
        node.high = max(node.high, other.high);
        node.least_reach = min(node.least_reach, other.least_reach);
        node.reach = max(node.reach, other.reach);
    }
    node.radius = min(node.radius, length(max(node.centre - node.low, node.high - node.centre)));
    return node;
}
