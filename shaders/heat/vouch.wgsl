// Spoils the increment if its solve is far from converged, so that no wrong temperature passes for a result.

#include "common/dispatch.wgsl"
#include "multigrid/progress.wgsl"

// The error, as a fraction of the increment, that an unfinished solve may leave.
const MAX_ERROR = 1e-3;

@group(0) @binding(0) var<uniform> not_a_number: u32;
@group(0) @binding(1) var<storage, read> progress: Progress;
@group(0) @binding(2) var<storage, read_write> increment: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let row = item_index(thread);
    if row >= 1u {
        return;
    }
    if progress.has_converged == 0u && progress.energy > MAX_ERROR * MAX_ERROR * progress.first_energy {
        increment[row] = not_a_number;
    }
}
