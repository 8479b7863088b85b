// Gives the boundary particles their bodies' new velocities, which the continuity equation must see.

#include "water/body_types.wgsl"

@group(0) @binding(3) var<storage, read> boundary: array<BoundaryParticle>;
@group(0) @binding(4) var<storage, read> states: array<BodyState>;
@group(0) @binding(5) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read> velocities: array<vec4<u32>>;
@group(0) @binding(7) var<storage, read_write> kicked_positions: array<vec4<f32>>;
@group(0) @binding(8) var<storage, read_write> kicked_velocities: array<vec4<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= constants.boundary_count || clock.running == 0u {
        return;
    }
    let particle = constants.capacity + index;
    let state = states[body_of(boundary[index])];
    // The body has already drifted, and the particle has not.
    let arm = positions[particle].xyz - (state.centre - clock.dt * state.velocity);
    kicked_positions[particle] = positions[particle];
    kicked_velocities[particle] = with_velocity(velocities[particle], velocity_at(state, arm));
}
