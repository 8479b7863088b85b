// A fleck of foam, spray or air, and what the kernels know of them all. `view/liquid/whitewater.rs` says how they live.

#include "view/liquid.wgsl"
#include "view/volume.wgsl"

// A fleck is spray where the liquid's level is below the first, and a bubble where it is above the second.
const SPRAY_LEVEL = 0.1;
const BUBBLE_LEVEL = 0.85;
// What a wholly covered pixel is in the coverage's whole numbers.
const FULL_COVERAGE = 4096.0;

struct Fleck {
    position: vec3<f32>,
    // The time that it has left as foam, in `time_scale`s. It is dead at 0.
    life: f32,
    velocity: vec3<f32>,
    // Its radius over that of a typical fleck.
    size: f32,
}

struct WhitewaterUniform {
    // The width and height of the coverage, in its pixels.
    coverage_size: vec2<u32>,
    capacity: u32,
    // The capacity over the number of the liquid's particles. With more flecks, each is smaller.
    flecks_per_particle: f32,
}

fn velocity_in(texel: vec4<f32>) -> vec3<f32> {
    return values_of(texel) * velocity_scale();
}
