// The momentum equation and the kick: pressure, viscosity and body forces give each particle its new velocity.
// `sims/water/cpu/equations.rs` has the equations.

#include "water/neighbours.wgsl"

// The factor of a Riemann solver's limiter (Zhang, Hu and Adams 2017), which takes the shock out of an impact.
const RIEMANN_LIMITER: f32 = 3.0;
// All of a float's bits but its sign.
const MAGNITUDE_BITS = 0x7fffffffu;

@group(0) @binding(5) var<storage, read_write> kicked_velocities: array<vec4<u32>>;
// The bits of the largest speed and of the largest acceleration.
@group(0) @binding(6) var<storage, read_write> maxima: array<atomic<u32>, 2>;

var<workgroup> group_maxima: array<atomic<u32>, 2>;

// One pair's pressure gradient, Riemann dissipation and artificial viscosity.
fn pair_term(own: Image, pair: Pair, is_boundary: bool) -> vec3<f32> {
    var compression = pair.other.w;
    if is_boundary {
        // An image continues the hydrostatic compression beyond the wall.
        compression += dot(clock.body_forces.hydrostatic_gradient, (own.sign - 1.0) * pair.other.xyz + own.offset);
    }
    let own_factor = constants.sound_speed * constants.sound_speed / (1.0 + own.compression);
    var pressure = own_factor * (own.compression + compression) / (1.0 + compression);
    if is_boundary {
        // A boundary pushes but never pulls.
        pressure = max(pressure, 0.0);
    }
    let closing = min(pair.v_dot_r, 0.0);
    let approach_rate = closing / (pair.distance_squared + constants.softening);
    return pair.offset * (pressure + (RIEMANN_LIMITER * closing - constants.artificial_viscosity) * approach_rate);
}

// Turns the force on a particle's image into the force on the particle.
fn mirror_back(sum: vec3<f32>, flip: vec3<f32>) -> vec3<f32> {
    return flip * sum;
}

// Gravity, and the Euler, centrifugal and Coriolis accelerations of the tank's frame.
fn body_acceleration(position: vec3<f32>, velocity: vec3<f32>) -> vec3<f32> {
    let forces = clock.body_forces;
    let offset = position.xy - 0.5 * constants.tank_size.xy;
    // The Euler and Coriolis terms are both a cross product with the z axis.
    let crossed = forces.angular_acceleration * offset + 2.0 * forces.angular_velocity * velocity.xy;
    let centrifugal = forces.angular_velocity * forces.angular_velocity * offset;
    return forces.gravity + vec3(vec2(crossed.y, -crossed.x) + centrifugal, 0.0);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    if thread.lane < 2u {
        atomicStore(&group_maxima[thread.lane], 0u);
    }
    workgroupBarrier();

    let particle = item_index(thread);
    if !is_idle(particle) {
        let packed_velocity = velocities[particle];
        let packed_position = positions[particle];
        let old_velocity = velocity_of(packed_velocity);
        let acceleration =
            body_acceleration(packed_position.xyz, old_velocity) - sum_over_neighbours(packed_position, old_velocity);
        let velocity = old_velocity + clock.dt * acceleration;
        kicked_velocities[particle] = with_velocity(packed_velocity, velocity);
        atomicMax(&group_maxima[0], bitcast<u32>(length(velocity)) & MAGNITUDE_BITS);
        atomicMax(&group_maxima[1], bitcast<u32>(length(acceleration)) & MAGNITUDE_BITS);
    }

    workgroupBarrier();
    if thread.lane < 2u {
        atomicMax(&maxima[thread.lane], atomicLoad(&group_maxima[thread.lane]));
    }
}
