// A workgroup for each nucleus chooses the densities of its next iteration.

#include "nuclei/spherical/pass.wgsl"
#include "nuclei/mixing.wgsl"

const MIXING_FRACTION: real = 0.45;

@group(0) @binding(4) var<storage, read> found: array<vec4<real>>;
@group(0) @binding(5) var<storage, read_write> densities: array<vec4<real>>;
@group(0) @binding(6) var<storage, read_write> history: array<HistoryEntry>;

@compute @workgroup_size(SUM_THREADS)
fn main(thread: Thread) {
    let nucleus = range.first + group_index(thread);
    if workgroup_uniform(thread.lane, is_running(nucleus)) {
        mix_sites(thread.lane, Sites(nucleus * SITES, SITES), u32(outcomes[nucleus].iterations) - 1u, false);
    }
}
