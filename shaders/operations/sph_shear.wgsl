// The divergence and the curl of the velocity at each point, times its density.

#include "operations/sph.wgsl"
#include "operations/sph_flow.wgsl"

const IS_SYMMETRIC = false;

var<private> velocity: vec3<f32>;
// The curl, and in `w` the divergence.
var<private> sums: vec4<f32>;

fn visit(other: u32, offset: vec3<f32>, distance: f32) {
    let relative = velocity - flows[other].velocity;
    sums += points[other].mass * gradient(distance, own.inverse_reach) * vec4(cross(relative, offset), dot(relative, offset));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = chunk.first + item_index(thread);
    if index < chunk.end {
        velocity = flows[index].velocity;
        visit_neighbours(index);
        store_vector(index, sums.xyz);
        store(index, 3u, bitcast<u32>(sums.w));
    }
}
