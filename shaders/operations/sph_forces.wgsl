// Each point's acceleration by pressure and artificial viscosity. The chunk's setting is the viscosity's alpha.

#include "operations/sph.wgsl"
#include "operations/sph_flow.wgsl"

const IS_SYMMETRIC = true;
// Keeps the divisor above zero for a point's distance from itself.
const MIN_DISTANCE: f32 = 1e-20;

var<private> flow: Flow;
var<private> acceleration: vec3<f32>;

fn visit(other: u32, offset: vec3<f32>, distance: f32) {
    let other_flow = flows[other];
    let own_gradient = gradient(distance, own.inverse_reach);
    let other_gradient = gradient(distance, points[other].inverse_reach);
    let pressure = flow.pressure_term * own_gradient + other_flow.pressure_term * other_gradient;

    let approach = min(dot(flow.velocity - other_flow.velocity, offset) / max(distance, MIN_DISTANCE), 0.0);
    let signal_speed = flow.sound_speed + other_flow.sound_speed - 4.0 * approach;
    let strength = -0.25 * chunk.setting * (flow.balsara + other_flow.balsara) / (flow.density + other_flow.density);
    let viscous = strength * signal_speed * approach * (own_gradient + other_gradient);
    acceleration += points[other].mass * (pressure + viscous) * offset;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = chunk.first + item_index(thread);
    if index < chunk.end {
        flow = flows[index];
        visit_neighbours(index);
        store_vector(index, acceleration);
    }
}
