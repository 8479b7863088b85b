// The summation density of each point.

#include "operations/sph.wgsl"

const IS_SYMMETRIC = false;

var<private> sum: f32;

fn visit(other: u32, offset: vec3<f32>, distance: f32) {
    sum += points[other].mass * kernel_shape(nearness(distance, own.inverse_reach));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = chunk.first + item_index(thread);
    if index < chunk.end {
        visit_neighbours(index);
        store(index, 0u, bitcast<u32>(KERNEL_SCALE * sum * own.inverse_reach * own.inverse_reach * own.inverse_reach));
    }
}
