// Pressure, viscosity and gravity give each particle its new velocity.

#include "water/neighbours.wgsl"

const MAGNITUDE_BITS = 0x7fffffffu;

@group(0) @binding(5) var<storage, read_write> kicked: array<vec4<u32>>;
// The bits of the largest speed and of the largest acceleration.
@group(0) @binding(6) var<storage, read_write> peaks: array<atomic<u32>, 2>;

var<workgroup> group_peaks: array<atomic<u32>, 2>;

fn term(own: Image, pair: Pair, mirrored: bool) -> vec3<f32> {
    var compression = pair.other.w;
    if mirrored {
        // An image continues the hydrostatic compression beyond the wall.
        compression += dot(constants.lapse * (own.sign - 1.0), pair.other.xyz) + dot(constants.lapse, own.offset);
    }
    let stiffness = constants.sound_speed * constants.sound_speed / (1.0 + own.compression);
    var pressure = stiffness * (own.compression + compression) / (1.0 + compression);
    if mirrored {
        pressure = max(pressure, 0.0);
    }
    let approach = min(pair.separation, 0.0) / (pair.distance_squared + constants.softening);
    return pair.offset * (pressure - constants.viscosity * approach);
}

fn mirror_back(sum: vec3<f32>, flip: vec3<f32>) -> vec3<f32> {
    return flip * sum;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if !is_idle(particle) {
        let motion = motions[particle];
        let acceleration = constants.gravity - sum_over_neighbours(places[particle], velocity_of(motion));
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
