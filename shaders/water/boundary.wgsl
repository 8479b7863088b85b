// Places the boundary particles, gives each the pressure of the water round it, and sums the water's load on them.
// `sims/water/cpu/boundary.rs` does the same on the CPU. A workgroup serves one body.

#include "water/body_types.wgsl"
#include "water/loads.wgsl"
#include "water/momentum.wgsl"

@group(0) @binding(6) var<storage, read_write> positions: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read_write> velocities: array<vec4<u32>>;
@group(0) @binding(8) var<storage, read> boundary: array<BoundaryParticle>;
@group(0) @binding(9) var<storage, read> states: array<BodyState>;
@group(0) @binding(10) var<storage, read_write> group_loads: array<Load>;

// Whether the neighbours are being visited for the second time, to sum their force.
var<private> sums_force: bool;
// The weights and weighted compressions of the water.
var<private> compression_sums: vec2<f32>;
var<private> velocity_sum: vec3<f32>;
var<private> force_sum: vec3<f32>;
// An image pushes across its wall only where this is 1.
var<private> unrooted: vec3<f32>;

fn visit(entry: u32, is_wall: bool) {
    if is_boundary_particle(entry & INDEX_BITS) {
        return;
    }
    if sums_force {
        let is_mirrored = (vec3(entry >> MIRROR_SHIFT) & AXIS_BITS) != vec3(0u);
        force_sum += select(vec3(1.0), unrooted, is_mirrored) * momentum_term(entry, true, true);
    } else if !is_wall {
        let other = positions[entry];
        let terms = weighted_compression(other, own.position - other.xyz);
        compression_sums += terms;
        velocity_sum += terms.x * velocity_of(velocities[entry]);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let team = join_team(thread);
    let particle = constants.capacity + team;
    let has_work = team < constants.boundary_count && clock.running != 0u;
    var arm = vec3(0.0);
    var weight = 0.0;
    if has_work {
        let state = states[body_of(boundary[team])];
        arm = rotate(state.orientation, boundary[team].offset);
        set_own(vec4(state.centre + arm, 0.0), velocity_at(state, arm));
        // The walls' images stand for whatever is outside the tank.
        let is_inside = all(own.position >= vec3(clock.piston_x, 0.0, 0.0)) && all(own.position <= constants.tank_size);
        weight = select(0.0, weight_of(boundary[team]), is_inside);
        visit_neighbours(particle);
    }

    let sums = team_sum(thread.lane, vec4(compression_sums, 0.0, 0.0));
    workgroupBarrier();
    let velocity = team_sum(thread.lane, vec4(velocity_sum, 0.0)).xyz;
    if sums.x > 0.0 {
        own.compression = sums.y / sums.x;
        // At a no-slip wall, the velocity mirrors the water's.
        if constants.is_no_slip != 0u {
            own.velocity = 2.0 * own.velocity - velocity / sums.x;
        }
    }

    if has_work {
        sums_force = true;
        unrooted = unrooted_axes(boundary[team]);
        visit_neighbours(particle);
        if member == 0u {
            positions[particle] = vec4(own.position, own.compression);
            velocities[particle] = bitcast<vec4<u32>>(vec4(own.velocity, weight));
        }
    }
    let force = -constants.gradient_scale * weight * force_sum;
    let load = sum_loads(thread.lane, Load(force, 0.0, cross(arm, force)));
    if has_work && thread.lane == 0u {
        group_loads[group_index(thread)] = load;
    }
}
