// A workgroup for each nucleus chooses the densities of its next iteration.
// `sims/nuclei/mixing.rs` does the same on the CPU, and documents the method.

#include "nuclei/pass.wgsl"

const HISTORY_SLOTS = 6u;
const MIXING_FRACTION: real = 0.45;
const REGULARISATION: real = 1e-4;
const MIN_PIVOT: real = 1e-30;

struct HistoryEntry {
    residual: vec4<f32>,
    step: vec4<f32>,
}

@group(0) @binding(4) var<storage, read> found: array<vec4<real>>;
@group(0) @binding(5) var<storage, read_write> densities: array<vec4<real>>;
@group(0) @binding(6) var<storage, read_write> history: array<array<array<HistoryEntry, SITES>, HISTORY_SLOTS>>;

var<workgroup> residuals: array<vec4<real>, SITES>;
// The normal equations. The last column is their right side, and then their solution.
var<workgroup> equations: array<array<real, HISTORY_SLOTS + 1u>, HISTORY_SLOTS>;

// One entry of the normal equations.
fn overlap(nucleus: u32, row: u32, column: u32) -> real {
    var sum = real(0.0);
    for (var site = 0u; site < SITES; site++) {
        var other = residuals[site];
        if column < HISTORY_SLOTS {
            other = vec4<real>(history[nucleus][column][site].residual);
        }
        sum += dot(vec4<real>(history[nucleus][row][site].residual), other);
    }
    return select(sum, sum * (1.0 + REGULARISATION) + MIN_PIVOT, row == column);
}

// Solves the first `used` normal equations by Gauss and Jordan's elimination.
fn solve(used: u32) {
    for (var pivot = 0u; pivot < used; pivot++) {
        for (var row = 0u; row < used; row++) {
            let factor = select(equations[row][pivot] / equations[pivot][pivot], real(0.0), row == pivot);
            for (var column = 0u; column <= HISTORY_SLOTS; column++) {
                equations[row][column] -= factor * equations[pivot][column];
            }
        }
    }
    for (var row = 0u; row < used; row++) {
        equations[row][HISTORY_SLOTS] /= equations[row][row];
    }
}

@compute @workgroup_size(SITES)
fn main(thread: Thread) {
    let nucleus = range.first + group_index(thread);
    let site = thread.lane;
    if !workgroup_uniform(site, is_running(nucleus)) {
        return;
    }
    let iteration = u32(outcomes[nucleus].iterations) - 1u;
    let used = min(iteration, u32(model.history_length));
    let residual = found[nucleus * SITES + site] - densities[nucleus * SITES + site];
    residuals[site] = residual;
    if iteration > 0u {
        let last = &history[nucleus][(iteration - 1u) % HISTORY_SLOTS][site];
        let residual_change = residual - vec4<real>(last.residual);
        let corrected_step = vec4<real>(last.step) + MIXING_FRACTION * residual_change;
        *last = HistoryEntry(vec4<f32>(residual_change), vec4<f32>(corrected_step));
    }
    storageBarrier();
    workgroupBarrier();
    let row = site / (HISTORY_SLOTS + 1u);
    if row < used {
        equations[row][site % (HISTORY_SLOTS + 1u)] = overlap(nucleus, row, site % (HISTORY_SLOTS + 1u));
    }
    storageBarrier();
    workgroupBarrier();
    if site == 0u {
        solve(used);
    }
    workgroupBarrier();

    var step = MIXING_FRACTION * residual;
    for (var slot = 0u; slot < used; slot++) {
        step -= equations[slot][HISTORY_SLOTS] * vec4<real>(history[nucleus][slot][site].step);
    }
    history[nucleus][iteration % HISTORY_SLOTS][site] = HistoryEntry(vec4<f32>(residual), vec4<f32>(step));
    densities[nucleus * SITES + site] += step;
}
