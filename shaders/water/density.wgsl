// The continuity equation and the drift: the new velocities compress and move each particle, which the walls keep in.
// `sims/water/cpu/equations.rs` has the equations.

#include "water/inlets.wgsl"
#include "water/pair.wgsl"

// The particles after the kick.
@group(0) @binding(6) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read> velocities: array<vec4<u32>>;
@group(0) @binding(8) var<storage, read_write> next_positions: array<vec4<f32>>;
@group(0) @binding(9) var<storage, read_write> next_velocities: array<vec4<u32>>;

var<private> sum: f32;
// The particles from this index on stand still for the thread's own: the inlets' buffers, if it is beside one.
var<private> first_still: u32 = INDEX_BITS;

// Adds the velocity's divergence and, between water particles, density diffusion.
fn visit(entry: u32, is_wall: bool) {
    let pair = pair_with(entry, is_wall, false);
    var rate = dot(pair.velocity, pair.offset);
    if is_wall {
        rate = select(rate, dot(own.velocity, pair.offset), (entry & INDEX_BITS) >= first_still);
    } else {
        let hydrostatic = dot(clock.body_forces.hydrostatic_gradient, pair.offset);
        let excess = pair.other_compression - own.compression + hydrostatic;
        let softened = pair.distance_squared + constants.softening;
        rate -= constants.density_diffusion * excess * pair.distance_squared / softened;
    }
    sum += pair.gradient_shape * rate;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = join_team(thread);
    if !is_idle(particle) {
        load_own(particle);
        if is_beside_an_inlet(own.position) {
            first_still = constants.capacity + constants.inlets[0].first_particle;
        }
        visit_neighbours(particle);
    }
    let total = team_sum(thread.lane, vec4(sum, 0.0, 0.0, 0.0)).x;
    if is_idle(particle) || member != 0u {
        return;
    }

    let unlimited = own.compression + clock.dt * constants.gradient_scale * total;
    // Suction is limited. Unlike `max`, `select` keeps NaN, so that it is noticed.
    let compression = select(unlimited, constants.min_compression, unlimited < constants.min_compression);

    let unclamped = own.position + clock.dt * own.velocity;
    let position = clamp_to_tank(unclamped);
    // A wall that stops a particle gives it its own velocity along that axis.
    let of_wall = vec3(select(0.0, clock.piston_velocity, position.x > unclamped.x), 0.0, 0.0);
    let velocity = select(of_wall, own.velocity, position == unclamped);
    next_positions[particle] = vec4(position, compression);
    next_velocities[particle] = with_velocity(velocities[particle], velocity);
}
