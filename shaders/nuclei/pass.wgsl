// What every stage of an iteration binds first, and which nuclei it works on.

#include "nuclei/types.wgsl"

struct Share {
    first: u32,
    count: u32,
    // Whether finished nuclei repeat their last iteration, to no effect.
    goes_on: u32,
}

struct Model {
    // b0 to b3, and their primed partners.
    whole: vec4<real>,
    own: vec4<real>,
    alpha: real,
    half_w0: real,
    tolerance: real,
    // How many earlier iterations the mixing uses.
    memory: real,
}

@group(0) @binding(0) var<uniform> share: Share;
@group(0) @binding(1) var<uniform> model: Model;
@group(0) @binding(2) var<storage, read> nuclei: array<Nucleus>;
@group(0) @binding(3) var<storage, read_write> outcomes: array<Outcome>;

var<workgroup> group_agrees: bool;

fn is_running(nucleus: u32) -> bool {
    return nucleus < share.first + share.count && outcomes[nucleus].status == RUNNING;
}

fn takes_part(nucleus: u32) -> bool {
    let repeats = share.goes_on != 0u && nucleus < share.first + share.count;
    return is_running(nucleus) || (repeats && outcomes[nucleus].status != DIVERGED);
}

// The first lane's answer, in a form that barriers may depend on.
fn for_whole_group(lane: u32, answer: bool) -> bool {
    if lane == 0u {
        group_agrees = answer;
    }
    return workgroupUniformLoad(&group_agrees);
}
