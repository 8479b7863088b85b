// Forces and torques on bodies, and their sum over a workgroup. It is taken in a fixed order, so that a run repeats.

#include "common/dispatch.wgsl"

struct Load {
    force: vec3<f32>,
    // Whatever the caller wants summed along with the load.
    weight: f32,
    torque: vec3<f32>,
}

// The load on a moving body from one other solid, and the torque of its reaction about that solid's centre.
struct PairLoad {
    force: vec3<f32>,
    torque: vec3<f32>,
    reaction_torque: vec3<f32>,
}

// A moving body's row of pair loads has those from the walls and from the fixed obstacles, and then from this index on
// those from each moving body.
const FIRST_MOVING_PAIR = 2u;

var<workgroup> thread_loads: array<Load, GROUP_SIZE>;

fn add_loads(a: Load, b: Load) -> Load {
    return Load(a.force + b.force, a.weight + b.weight, a.torque + b.torque);
}

// The sum of every thread's `load`. Every thread of the workgroup must call this, with a barrier between calls.
fn sum_loads(lane: u32, load: Load) -> Load {
    thread_loads[lane] = load;
    workgroupBarrier();
    for (var stride = GROUP_SIZE / 2u; stride > 0u; stride /= 2u) {
        if lane < stride {
            thread_loads[lane] = add_loads(thread_loads[lane], thread_loads[lane + stride]);
        }
        workgroupBarrier();
    }
    return thread_loads[0];
}
