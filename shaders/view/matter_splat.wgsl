// Adds each point that is part of a body to the volume.

#include "common/dispatch.wgsl"
#include "view/matter_points.wgsl"
#include "view/volume_splat.wgsl"

// A point's radius: in distances to its neighbours, and at least so many voxels.
const RADIUS = 2.5;
const LOW_QUALITY_RADIUS = 2.1;
const MIN_RADIUS = 1.7;

@group(0) @binding(9) var<storage, read_write> sums: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= matter.count {
        return;
    }
    let point = points[index];
    let fraction = body_fraction(point);
    if fraction > 0.0 {
        let sides = point.w * matter.spacing / grid.voxel;
        let radius = select(RADIUS, LOW_QUALITY_RADIUS, IS_LOW_QUALITY);
        let radii = clamp(radius * sides, vec3(MIN_RADIUS), vec3(MAX_REACH));
        let squares = radii * radii;
        let spread = mat3x3(squares.x, 0.0, 0.0, 0.0, squares.y, 0.0, 0.0, 0.0, squares.z);
        // In a collapsed core a point's share of a voxel is less than a sum can count, so it is rounded at random.
        let rounding = select(0.5, random3(index).y, sides.x < 0.3);
        splat(point.xyz, spread, fraction * sides.x * sides.y * sides.z, values_of_point(index), rounding);
    }
}
