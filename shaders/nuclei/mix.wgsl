// A workgroup for each nucleus chooses the densities of its next iteration. The twin of `mixing.rs`.

#include "nuclei/pass.wgsl"

const SLOTS = 6u;
const MIXING: real = 0.45;
const DAMPING: real = 1e-4;
const SMALLEST_PIVOT: real = 1e-30;

struct Memory {
    residual: vec4<f32>,
    step: vec4<f32>,
}

@group(0) @binding(4) var<storage, read> found: array<vec4<real>>;
@group(0) @binding(5) var<storage, read_write> densities: array<vec4<real>>;
@group(0) @binding(6) var<storage, read_write> history: array<array<array<Memory, SITES>, SLOTS>>;

var<workgroup> residuals: array<vec4<real>, SITES>;
// The normal equations. The last column is their right side, and then their solution.
var<workgroup> equations: array<array<real, SLOTS + 1u>, SLOTS>;

fn overlap(nucleus: u32, row: u32, column: u32) -> real {
    var sum = real(0.0);
    for (var site = 0u; site < SITES; site++) {
        var other = residuals[site];
        if column < SLOTS {
            other = vec4<real>(history[nucleus][column][site].residual);
        }
        sum += dot(vec4<real>(history[nucleus][row][site].residual), other);
    }
    return select(sum, sum * (1.0 + DAMPING) + SMALLEST_PIVOT, row == column);
}

// Gauss and Jordan's elimination.
fn solve(used: u32) {
    for (var pivot = 0u; pivot < used; pivot++) {
        for (var row = 0u; row < used; row++) {
            let factor = select(equations[row][pivot] / equations[pivot][pivot], real(0.0), row == pivot);
            for (var column = 0u; column <= SLOTS; column++) {
                equations[row][column] -= factor * equations[pivot][column];
            }
        }
    }
    for (var row = 0u; row < used; row++) {
        equations[row][SLOTS] /= equations[row][row];
    }
}

@compute @workgroup_size(SITES)
fn main(thread: Thread) {
    let nucleus = share.first + group_index(thread);
    let site = thread.lane;
    if !for_whole_group(site, is_running(nucleus)) {
        return;
    }
    let earlier = u32(outcomes[nucleus].iterations) - 1u;
    let used = min(earlier, u32(model.memory));
    let residual = found[nucleus * SITES + site] - densities[nucleus * SITES + site];
    residuals[site] = residual;
    if earlier > 0u {
        let last = &history[nucleus][(earlier - 1u) % SLOTS][site];
        let growth = residual - vec4<real>(last.residual);
        *last = Memory(vec4<f32>(growth), vec4<f32>(vec4<real>(last.step) + MIXING * growth));
    }
    storageBarrier();
    workgroupBarrier();
    let row = site / (SLOTS + 1u);
    if row < used {
        equations[row][site % (SLOTS + 1u)] = overlap(nucleus, row, site % (SLOTS + 1u));
    }
    storageBarrier();
    workgroupBarrier();
    if site == 0u {
        solve(used);
    }
    workgroupBarrier();

    var step = MIXING * residual;
    for (var slot = 0u; slot < used; slot++) {
        step -= equations[slot][SLOTS] * vec4<real>(history[nucleus][slot][site].step);
    }
    history[nucleus][earlier % SLOTS][site] = Memory(vec4<f32>(residual), vec4<f32>(step));
    densities[nucleus * SITES + site] += step;
}
