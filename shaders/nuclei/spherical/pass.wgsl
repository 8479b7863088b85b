// What every stage of an iteration binds first, and which nuclei it works on.

#include "nuclei/spherical/types.wgsl"

// The nuclei that a dispatch works on.
struct NucleusRange {
    first: u32,
    count: u32,
    // Whether finished nuclei repeat their last iteration, to no effect.
    repeats_when_solved: u32,
}

@group(0) @binding(0) var<uniform> range: NucleusRange;
@group(0) @binding(1) var<uniform> model: Model;
@group(0) @binding(2) var<storage, read> nuclei: array<Nucleus>;
@group(0) @binding(3) var<storage, read_write> outcomes: array<Outcome>;

fn is_running(nucleus: u32) -> bool {
    return nucleus < range.first + range.count && outcomes[nucleus].status == RUNNING;
}

// Whether this iteration works on the nucleus.
fn is_active(nucleus: u32) -> bool {
    let repeats = range.repeats_when_solved != 0u && nucleus < range.first + range.count;
    return is_running(nucleus) || (repeats && outcomes[nucleus].status != DIVERGED);
}
