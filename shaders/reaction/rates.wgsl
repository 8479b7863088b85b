// An example of the rates. `sims/fields/reaction/gpu.rs` writes a scene's own in its place.

const SPECIES = 1u;
// Whether the rates use the position or the time.
const USES_SITES = true;

fn rates(species: vec4<f32>, position: vec3<f32>, time: f32) -> vec4<f32> {
    return vec4(constants[0].x * power(species.x, position.x) * sine(time), 0.0, 0.0, 0.0);
}
