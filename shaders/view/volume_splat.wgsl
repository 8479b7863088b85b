// Adds a particle to the voxels round it. The including file declares `sums`.

#include "view/volume_grid.wgsl"
#include "view/volume_sums.wgsl"

// The integral of (1 - r²)³ over the unit ball.
const KERNEL_VOLUME = 0.6383;
// No particle reaches further along an axis, in voxels.
const MAX_REACH = 7.0;

// Spreads `amount` of volume with these `values` over the points `centre + offset` for which
// `dot(offset, inverse(spread) * offset) < 1`. What falls outside the grid is mirrored back into it.
// `spread` and `amount` are in voxels, so that their powers stay in range in any unit.
fn splat(centre: vec3<f32>, spread: mat3x3<f32>, amount: f32, values: vec3<f32>, rounding: f32) {
    let adjugate = mat3x3(cross(spread[1], spread[2]), cross(spread[2], spread[0]), cross(spread[0], spread[1]));
    let spread_determinant = dot(spread[0], adjugate[0]);
    let metric = adjugate * (1.0 / spread_determinant);
    let peak = amount / (KERNEL_VOLUME * sqrt(spread_determinant));

    // The voxels' centres lie at whole numbers.
    let middle = (centre - grid.origin) / grid.voxel - 0.5;
    let reach = min(sqrt(vec3(spread[0].x, spread[1].y, spread[2].z)), vec3(MAX_REACH));
    let first = vec3<i32>(ceil(middle - reach));
    let last = vec3<i32>(floor(middle + reach));
    let size = vec3<i32>(grid.size);
    for (var z = first.z; z <= last.z; z++) {
        for (var y = first.y; y <= last.y; y++) {
            for (var x = first.x; x <= last.x; x++) {
                let place = vec3(x, y, z);
                let offset = vec3<f32>(place) - middle;
                let inside = 1.0 - dot(offset, metric * offset);
                if inside > 0.04 {
                    let mirrored = clamp(min(max(place, -1 - place), 2 * size - 1 - place), vec3(0), size - 1);
                    let voxel = voxel_index(vec3<u32>(mirrored));
                    let words = packed_sums(peak * inside * inside * inside, values, rounding);
                    atomicAdd(&sums[2u * voxel], words.x);
                    atomicAdd(&sums[2u * voxel + 1u], words.y);
                }
            }
        }
    }
}
