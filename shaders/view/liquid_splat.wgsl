// Adds each of a liquid's particles to the volume, in its own shape and with its velocity.

#include "common/dispatch.wgsl"
#include "view/liquid_shape.wgsl"
#include "view/volume_splat.wgsl"

@group(0) @binding(5) var<storage, read_write> sums: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read> velocities: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= liquid.count || !is_in_use(positions[particle].xyz) {
        return;
    }

    let shape = shape_of(positions[particle].xyz);
    let per_voxel = 1.0 / grid.voxel;
    let spread = mat3x3(
        shape.spread[0] * per_voxel * per_voxel.x,
        shape.spread[1] * per_voxel * per_voxel.y,
        shape.spread[2] * per_voxel * per_voxel.z,
    );
    let sides = liquid.spacing * per_voxel;
    let velocity = clamp(velocities[particle].xyz / velocity_scale(), vec3(-1.0), vec3(1.0));
    splat(shape.centre, spread, sides.x * sides.y * sides.z, velocity, 0.5);
}
