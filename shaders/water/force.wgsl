// Pressure, viscosity and gravity give each particle its new velocity.

#include "water/neighbours.wgsl"

const LIMITER: f32 = 3.0;
const MAGNITUDE_BITS = 0x7fffffffu;

@group(0) @binding(5) var<storage, read_write> kicked: array<vec4<u32>>;
// The bits of the largest speed and of the largest acceleration.
@group(0) @binding(6) var<storage, read_write> peaks: array<atomic<u32>, 2>;

var<workgroup> group_peaks: array<atomic<u32>, 2>;

fn term(own: Image, pair: Pair, is_boundary: bool) -> vec3<f32> {
    var compression = pair.other.w;
    if is_boundary {
        // An image continues the hydrostatic compression beyond the wall.
        compression += dot(clock.forcing.lapse, (own.sign - 1.0) * pair.other.xyz + own.offset);
    }
    let stiffness = constants.sound_speed * constants.sound_speed / (1.0 + own.compression);
    var pressure = stiffness * (own.compression + compression) / (1.0 + compression);
    if is_boundary {
        pressure = max(pressure, 0.0);
    }
    let closing = min(pair.separation, 0.0);
    let approach = closing / (pair.distance_squared + constants.softening);
    return pair.offset * (pressure + (LIMITER * closing - constants.viscosity) * approach);
}

fn mirror_back(sum: vec3<f32>, flip: vec3<f32>) -> vec3<f32> {
    return flip * sum;
}

// Gravity, and the Euler, centrifugal and Coriolis accelerations of the tank's frame.
fn body_force(position: vec3<f32>, velocity: vec3<f32>) -> vec3<f32> {
    let forcing = clock.forcing;
    let offset = position.xy - 0.5 * constants.tank.xy;
    let turning = forcing.spin_rate * offset + 2.0 * forcing.spin * velocity.xy;
    return forcing.gravity + vec3(vec2(turning.y, -turning.x) + forcing.spin * forcing.spin * offset, 0.0);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if !is_idle(particle) {
        let motion = motions[particle];
        let place = places[particle];
        let acceleration = body_force(place.xyz, velocity_of(motion)) - sum_over_neighbours(place, velocity_of(motion));
        let velocity = velocity_of(motion) + clock.dt * acceleration;
        kicked[particle] = with_velocity(motion, velocity);
        atomicMax(&group_peaks[0], bitcast<u32>(length(velocity)) & MAGNITUDE_BITS);
        atomicMax(&group_peaks[1], bitcast<u32>(length(acceleration)) & MAGNITUDE_BITS);
    }
    workgroupBarrier();
    if thread.lane < 2u {
        atomicMax(&peaks[thread.lane], atomicLoad(&group_peaks[thread.lane]));
    }
}
