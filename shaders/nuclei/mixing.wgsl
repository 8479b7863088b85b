// One workgroup chooses the densities of one nucleus's next iteration. `sims/nuclei/mixing.rs` does the same on the
// CPU, and documents the method.
//
// The file that includes this one declares `model`, `MIXING_FRACTION` and three buffers: `found` and `densities`, with
// a
// `vec4<real>` for each site, and `history`, with `HISTORY_SLOTS` times as many entries.

#include "nuclei/sum.wgsl"

const SUM_THREADS = 128u;
const HISTORY_SLOTS = 6u;
const REGULARISATION: real = 1e-4;
const MIN_PIVOT: real = 1e-30;
const MAX_CORRECTION: real = 0.02;
const MOMENTUM: real = 0.9;

struct HistoryEntry {
    residual: vec4<f32>,
    step: vec4<f32>,
}

// Where a nucleus's sites lie in the buffers.
struct Sites {
    first: u32,
    count: u32,
}

// The normal equations. The last column is their right side, and then their solution.
var<workgroup> equations: array<array<real, HISTORY_SLOTS + 1u>, HISTORY_SLOTS>;

fn history_index(sites: Sites, iteration: u32, site: u32) -> u32 {
    return sites.first * HISTORY_SLOTS + iteration % HISTORY_SLOTS * sites.count + site;
}

fn residual_at(sites: Sites, site: u32) -> vec4<real> {
    return found[sites.first + site] - densities[sites.first + site];
}

// Adds up one row of the normal equations. Every thread must call this.
fn fill_equation(lane: u32, sites: Sites, row: u32) {
    var own = array<real, HISTORY_SLOTS + 1u>();
    for (var site = lane; site < sites.count; site += SUM_THREADS) {
        let change = vec4<real>(history[history_index(sites, row, site)].residual);
        for (var column = 0u; column < HISTORY_SLOTS; column++) {
            own[column] += dot(change, vec4<real>(history[history_index(sites, column, site)].residual));
        }
        own[HISTORY_SLOTS] += dot(change, residual_at(sites, site));
    }
    let left = sum_over_group(lane, vec4(own[0], own[1], own[2], own[3]));
    let right = sum_over_group(lane, vec4(own[4], own[5], own[6], 0.0));
    if lane <= HISTORY_SLOTS {
        let sum = select(left, right, lane >= 4u)[lane % 4u];
        equations[row][lane] = select(sum, sum * (1.0 + REGULARISATION) + MIN_PIVOT, lane == row);
    }
}

// Solves the first `used` normal equations by Gauss and Jordan's elimination.
fn solve_equations(used: u32) {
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

// What Broyden's method takes off the linear step at one site.
fn correction_at(sites: Sites, used: u32, site: u32) -> vec4<real> {
    var sum = vec4<real>();
    for (var slot = 0u; slot < used; slot++) {
        sum += equations[slot][HISTORY_SLOTS] * vec4<real>(history[history_index(sites, slot, site)].step);
    }
    return sum;
}

// The step before this `iteration` at one site, once its entry holds the change in the residual.
fn last_step_at(sites: Sites, iteration: u32, site: u32) -> vec4<real> {
    let last = history[history_index(sites, iteration + HISTORY_SLOTS - 1u, site)];
    return select(vec4<real>(), vec4<real>(last.step) - MIXING_FRACTION * vec4<real>(last.residual), iteration > 0u);
}

// For a descent: the factors of the correction and of the last step. Every thread must call this.
fn downhill_factors(lane: u32, sites: Sites, iteration: u32, used: u32) -> vec2<real> {
    var own = vec4<real>();
    for (var site = lane; site < sites.count; site += SUM_THREADS) {
        let residual = residual_at(sites, site);
        let correction = correction_at(sites, used, site);
        let along_step = dot(MIXING_FRACTION * residual - correction, residual);
        own += vec4(along_step, dot(correction, correction), dot(last_step_at(sites, iteration, site), residual), 0.0);
    }
    let sums = sum_over_group(lane, own);
    let shortening = MAX_CORRECTION / max(sqrt(sums.y), MAX_CORRECTION);
    let momentum = select(real(0.0), MOMENTUM, sums.z > 0.0);
    return select(vec2(0.0, momentum), vec2(shortening, 0.0), sums.x >= 0.0);
}

// `iteration` counts from 0. Every thread must call this.
fn mix_sites(lane: u32, sites: Sites, iteration: u32, descends: bool) {
    for (var site = lane; site < sites.count && iteration > 0u; site += SUM_THREADS) {
        let last = &history[history_index(sites, iteration - 1u, site)];
        let residual_change = residual_at(sites, site) - vec4<real>(last.residual);
        let corrected_step = vec4<real>(last.step) + MIXING_FRACTION * residual_change;
        *last = HistoryEntry(vec4<f32>(residual_change), vec4<f32>(corrected_step));
    }
    storageBarrier();
    workgroupBarrier();

    let used = min(iteration, u32(model.history_length));
    for (var row = 0u; row < HISTORY_SLOTS; row++) {
        fill_equation(lane, sites, row);
    }
    storageBarrier();
    workgroupBarrier();
    if lane == 0u {
        solve_equations(used);
    }

    var factors = vec2<real>(1.0, 0.0);
    if workgroup_uniform(lane, descends) {
        factors = downhill_factors(lane, sites, iteration, used);
    }
    for (var site = lane; site < sites.count; site += SUM_THREADS) {
        let residual = residual_at(sites, site);
        let momentum = factors.y * last_step_at(sites, iteration, site);
        let step = MIXING_FRACTION * residual - factors.x * correction_at(sites, used, site) + momentum;
        history[history_index(sites, iteration, site)] = HistoryEntry(vec4<f32>(residual), vec4<f32>(step));
        densities[sites.first + site] += step;
    }
}
