// Finishes the residual's energy, tests it for convergence, and finds how much of the last direction is kept.

#include "common/reduce.wgsl"
#include "multigrid/level.wgsl"
#include "multigrid/progress.wgsl"

// A smaller energy is close to underflow, and the solution is then zero for all purposes.
const MIN_ENERGY = 1e-32;

@group(0) @binding(0) var<storage, read> partials: array<f32>;
@group(0) @binding(1) var<storage, read_write> progress: Progress;
@group(0) @binding(2) var<uniform> squared_tolerance: f32;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let energy = reduce_workgroup(thread.lane, vec4(partials[thread.lane])).x;
    if thread.lane == 0u && progress.has_converged == 0u {
        if progress.first_energy < 0.0 {
            progress.first_energy = energy;
        }
        let has_converged = energy <= max(squared_tolerance * progress.first_energy, MIN_ENERGY);
        progress.turn = select(ratio_or_zero(energy, progress.energy), 0.0, has_converged);
        progress.energy = energy;
        progress.has_converged = u32(has_converged);
    }
}
