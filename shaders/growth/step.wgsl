// One Euler step of the logistic equation, with a thread for each colony.
#include "common/dispatch.wgsl"

struct Constants {
    rate: f32,
    step_time: f32,
}

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> colonies: u32;
@group(0) @binding(2) var<storage, read_write> u: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let colony = item_index(thread);
    if colony < colonies {
        u[colony] += constants.rate * constants.step_time * u[colony] * (1.0 - u[colony]);
    }
}
