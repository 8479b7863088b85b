// Makes a node from its children. The file that includes this one declares `fn child(index: u32) -> Node`.

#include "planets/node.wgsl"

@group(0) @binding(2) var<storage, read_write> nodes: array<Node>;

// The node that holds the children from `first` up to `end`. The first must not be empty.
fn merged(first: u32, end: u32) -> Node {
    var node = child(first);
    var shift = vec3(0.0);
    for (var index = first + 1u; index < end; index++) {
        let other = child(index);
        node.count += other.count;
        shift += other.count * (other.centre - node.centre);
    }
    node.centre += shift / node.count;

    node.diagonal_moments = vec3(0.0);
    node.off_diagonal_moments = vec3(0.0);
    for (var index = first; index < end; index++) {
        let other = child(index);
        if other.count == 0.0 {
            break;
        }
        let offset = other.centre - node.centre;
        node.diagonal_moments += other.diagonal_moments + other.count * offset * offset;
        node.off_diagonal_moments += other.off_diagonal_moments + other.count * offset * offset.yzx;
        node.radius = max(node.radius, length(offset) + other.radius);
        node.box_min = min(node.box_min, other.box_min);
        node.box_max = max(node.box_max, other.box_max);
        node.min_support = min(node.min_support, other.min_support);
        node.max_support = max(node.max_support, other.max_support);
    }
    node.radius = min(node.radius, length(max(node.centre - node.box_min, node.box_max - node.centre)));
    return node;
}
