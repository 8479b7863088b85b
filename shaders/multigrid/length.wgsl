// Finishes the curvature along the search direction, and finds how far to move.

#include "common/reduce.wgsl"
#include "multigrid/level.wgsl"
#include "multigrid/progress.wgsl"

@group(0) @binding(0) var<storage, read> partials: array<f32>;
@group(0) @binding(1) var<storage, read_write> progress: Progress;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let curvature = reduce_workgroup(thread.lane, vec4(partials[thread.lane])).x;
    if thread.lane == 0u {
        progress.length = select(ratio_or_zero(progress.energy, curvature), 0.0, progress.has_converged != 0u);
    }
}
