// The momentum equation and the kick: pressure, viscosity, body forces and the beach give each particle its new velocity.

#include "water/momentum.wgsl"

@group(0) @binding(6) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(7) var<storage, read> velocities: array<vec4<u32>>;
// The drift overwrites `positions`, so it reads its neighbours from this copy.
@group(0) @binding(8) var<storage, read_write> kicked_positions: array<vec4<f32>>;
@group(0) @binding(9) var<storage, read_write> kicked_velocities: array<vec4<u32>>;
// The bits of the largest speed and of the largest acceleration.
@group(0) @binding(10) var<storage, read_write> maxima: array<atomic<u32>, 2>;

var<workgroup> group_maxima: array<atomic<u32>, 2>;
var<private> sum: vec3<f32>;

fn visit(entry: u32, is_wall: bool) {
    sum += momentum_term(entry, is_wall, is_wall && is_boundary_particle(entry & INDEX_BITS));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if thread.lane < 2u {
        atomicStore(&group_maxima[thread.lane], 0u);
    }
    let particle = join_team(thread);
    if !is_idle(particle) {
        load_own(particle);
        visit_neighbours(particle);
    }
    let total = team_sum(thread.lane, vec4(sum, 0.0)).xyz;

    if !is_idle(particle) && member == 0u {
        let along_beach = max(own.position.x - constants.waves.beach_start, 0.0);
        let damping = constants.waves.beach_damping * along_beach * along_beach * own.velocity;
        let acceleration = frame_acceleration(own.position, own.velocity) - constants.gradient_scale * total - damping;
        let velocity = own.velocity + clock.dt * acceleration;
        kicked_positions[particle] = vec4(own.position, own.compression);
        kicked_velocities[particle] = with_velocity(velocities[particle], velocity);
        atomicMax(&group_maxima[0], magnitude_bits(length(velocity)));
        atomicMax(&group_maxima[1], magnitude_bits(length(acceleration)));
    }

    workgroupBarrier();
    if thread.lane < 2u {
        atomicMax(&maxima[thread.lane], atomicLoad(&group_maxima[thread.lane]));
    }
}
