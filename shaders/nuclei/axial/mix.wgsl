// A workgroup for each slot chooses the densities of its next iteration.

#include "nuclei/axial/pass.wgsl"
#include "nuclei/mixing.wgsl"

const MIXING_FRACTION: real = 0.55;
// `sims/nuclei/axial/problem.rs` says which iterations descend.
const MAX_UNPAIRED_DESCENT = 60u;

@group(0) @binding(6) var<storage, read> found: array<vec4<real>>;
@group(0) @binding(7) var<storage, read_write> densities: array<vec4<real>>;
@group(0) @binding(8) var<storage, read_write> history: array<HistoryEntry>;

@compute @workgroup_size(SUM_THREADS)
fn main(thread: Thread) {
    let slot = range.first + group_index(thread);
    let solve = solve_in(slot);
    if workgroup_uniform(thread.lane, is_running(solve)) {
        let problem = problems[solve];
        let iteration = u32(outcomes[solve].base.iterations) - 1u;
        let may_descend = problem.pairing_forces[NEUTRONS].strength > 0.0 || iteration < MAX_UNPAIRED_DESCENT;
        let descends = problem.is_constrained == 0.0 && problem.start_deformation != 0.0 && may_descend;
        mix_sites(thread.lane, Sites(slot * site_count(), site_count()), iteration, descends);
    }
}
