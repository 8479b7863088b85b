// The solid pipe that an inlet's buffer is to the water beside it. `sims/water/inlets.rs` says why.

#include "water/pass.wgsl"

// The pipe ends this many layers behind the face.
const PIPE_END_LAYERS: f32 = 2.0;

fn inlet_count() -> u32 {
    return min(constants.body_count - constants.first_inlet, MAX_OPENINGS);
}

// Where `point` would be if the pipe ran along the face's normal, and in w how many layers it lies behind the pipe's end.
fn locate_at_inlet(inlet: InletBuffer, point: vec3<f32>) -> vec4<f32> {
    let end = select(inlet.low, inlet.high, inlet.layers_per_metre > vec3(0.0));
    let layers_behind = dot(end - point, inlet.layers_per_metre);
    let shear = select(vec3(0.0), inlet.layer_step, inlet.layers_per_metre == vec3(0.0));
    return vec4(point + (layers_behind + PIPE_END_LAYERS) * shear, layers_behind);
}

// Whether water at `point` is within reach of the sides or the rear of any pipe.
fn is_beside_an_inlet(point: vec3<f32>) -> bool {
    let reach = constants.grid.radius;
    var is_beside = false;
    for (var index = 0u; index < inlet_count(); index++) {
        let inlet = constants.inlets[index];
        let place = locate_at_inlet(inlet, point);
        is_beside = is_beside || (place.w > 0.0 && all(place.xyz > inlet.low - reach) && all(place.xyz < inlet.high + reach));
    }
    return is_beside;
}
