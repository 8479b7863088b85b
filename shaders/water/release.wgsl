// Begins new anchors where bodies move: brings the boundary particles to their bodies' new places, and turns the layers
// that have passed an inlet's face into water. `sims/water/cpu/exchange.rs` does the same on the CPU.
//
// Each particle of a buffer has a slot of its own after the water. The sort then closes up those that stay unused.

#include "water/body_types.wgsl"

@group(0) @binding(3) var<storage, read> boundary: array<BoundaryParticle>;
@group(0) @binding(4) var<storage, read> states: array<BodyState>;
@group(0) @binding(5) var<storage, read_write> positions: array<vec4<f32>>;
@group(0) @binding(6) var<storage, read_write> velocities: array<vec4<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= constants.boundary_count || clock.is_anchoring == 0u {
        return;
    }
    let body = body_of(boundary[index]);
    let state = states[body];
    let position = state.centre + rotate(state.orientation, boundary[index].offset);
    let compression = positions[constants.capacity + index].w;
    positions[constants.capacity + index] = vec4(position, compression);
    if body < constants.first_inlet {
        return;
    }

    let inlet = constants.inlets[body - constants.first_inlet];
    let layer = (index - inlet.first_particle) / inlet.sites;
    if layer < state.new_layers {
        let in_layer = inlet.first_site + (index - inlet.first_particle) % inlet.sites;
        let slot = clock.particle_count + layer * constants.inlet_sites + in_layer;
        // The buffer has already slipped back.
        let passed = position + f32(state.new_layers) * inlet.layer_step;
        let in_tank = clamp(passed, vec3(constants.wall_margin), constants.tank_size - constants.wall_margin);
        let layer_number = state.released_layers - state.new_layers + layer;
        let id = constants.first_released_id + layer_number * constants.inlet_sites + in_layer;
        positions[slot] = vec4(in_tank, max(compression, constants.min_compression));
        velocities[slot] = vec4(bitcast<vec3<u32>>(state.velocity), id);
    }
}
