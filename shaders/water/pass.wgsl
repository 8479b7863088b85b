// The bindings and helpers that every pass over the particles starts with.

#include "common/dispatch.wgsl"
#include "numerics/wendland.wgsl"
#include "water/types.wgsl"

@group(0) @binding(0) var<uniform> constants: Constants;
@group(0) @binding(1) var<uniform> clock: DeviceClock;
@group(0) @binding(2) var<uniform> arrays: ArrayLayout;

// Whether a thread has nothing to do: it is past the last water particle, or the clock has stopped.
fn is_idle(particle: u32) -> bool {
    return particle >= clock.particle_count || clock.running == 0u;
}

// The water's slots that can be in use at the end of a step, when inlets may have added some.
fn water_slots() -> u32 {
    return min(clock.particle_count + LAYERS * constants.inlet_sites, constants.capacity);
}

fn is_unused(position: vec3<f32>) -> bool {
    return position.x == NOWHERE;
}

// The boundary particles follow the room for the water in every array.
fn is_boundary_particle(particle: u32) -> bool {
    return particle >= constants.capacity;
}

// Gravity, and the Euler, centrifugal and Coriolis accelerations of the tank's frame.
fn frame_acceleration(position: vec3<f32>, velocity: vec3<f32>) -> vec3<f32> {
    let forces = clock.body_forces;
    let offset = position.xy - 0.5 * constants.tank_size.xy;
    // The Euler and Coriolis terms are both a cross product with the z axis.
    let crossed = forces.angular_acceleration * offset + 2.0 * forces.angular_velocity * velocity.xy;
    let centrifugal = forces.angular_velocity * forces.angular_velocity * offset;
    return forces.gravity + vec3(vec2(crossed.y, -crossed.x) + centrifugal, 0.0);
}

// A particle's terms in a kernel-weighted mean of the compression at `offset` from it: its weight, and its weight times
// the compression that it implies there by hydrostatics.
fn weighted_compression(packed_position: vec4<f32>, offset: vec3<f32>) -> vec2<f32> {
    let nearness = max(1.0 - length(offset) * constants.inverse_support, 0.0);
    let weight = constants.weight_scale * kernel_shape(nearness);
    return weight * vec2(1.0, packed_position.w + dot(clock.body_forces.hydrostatic_gradient, offset));
}
