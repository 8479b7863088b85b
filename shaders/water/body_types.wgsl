// The records of a body, which the Rust structs of the same names in `sims/water/bodies/` document, and their geometry.

#include "water/pass.wgsl"

// The values of a body's `kind`, after 0 for a fixed one.
const FREE = 1u;
const PRESCRIBED = 2u;
const INLET = 3u;
const FULL_WEIGHT = 0xffffu;
const BODY_BITS = 0x1fffu;
// The integer that stands for one particle at 1 m/s in the momentum that a body has stopped.
const MOMENTUM_SCALE: f32 = 4096.0;

struct PrescribedMotion {
    amplitude: vec4<f32>,
    axis: vec3<f32>,
    period: f32,
    pivot: vec3<f32>,
    phase_per_tick: f32,
}

struct BodySpec {
    field_grid: FieldGrid,
    motion: PrescribedMotion,
    inertia: mat3x3<f32>,
    start_centre: vec3<f32>,
    radius: f32,
    free_translation: vec3<f32>,
    mass: f32,
    free_rotation: vec3<f32>,
    volume: f32,
    kind: u32,
    first_group: u32,
    end_group: u32,
    first_distance: u32,
    first_contact_point: u32,
    contact_point_count: u32,
    first_keyframe: u32,
    keyframe_count: u32,
}

struct BodyState {
    orientation: vec4<f32>,
    centre: vec3<f32>,
    phase: u32,
    velocity: vec3<f32>,
    progress: f32,
    angular_velocity: vec3<f32>,
    released_layers: u32,
    angular_momentum: vec3<f32>,
    new_layers: u32,
    force: vec3<f32>,
    grip_seconds: f32,
    torque: vec4<f32>,
    mean_force: vec4<f32>,
    grip_target: vec4<f32>,
    grip_velocity: vec4<f32>,
}

struct BoundaryParticle {
    offset: vec3<f32>,
    body_and_weight: u32,
}

fn body_of(particle: BoundaryParticle) -> u32 {
    return (particle.body_and_weight >> 16u) & BODY_BITS;
}

// For each axis, 0 if the particle's obstacle runs from it into the nearer wall, and otherwise 1.
fn unrooted_axes(particle: BoundaryParticle) -> vec3<f32> {
    return vec3<f32>((vec3(~particle.body_and_weight) >> vec3(29u, 30u, 31u)) & vec3(1u));
}

fn weight_of(particle: BoundaryParticle) -> f32 {
    return f32(particle.body_and_weight & FULL_WEIGHT) / f32(FULL_WEIGHT);
}

// `vector` turned by a unit quaternion.
fn rotate(turn: vec4<f32>, vector: vec3<f32>) -> vec3<f32> {
    return vector + 2.0 * cross(turn.xyz, cross(turn.xyz, vector) + turn.w * vector);
}

fn velocity_at(state: BodyState, arm: vec3<f32>) -> vec3<f32> {
    return state.velocity + cross(state.angular_velocity, arm);
}

fn normalize_or_zero(vector: vec3<f32>) -> vec3<f32> {
    return vector / max(length(vector), 1e-20);
}

fn diagonal(entries: vec3<f32>) -> mat3x3<f32> {
    return mat3x3(vec3(entries.x, 0.0, 0.0), vec3(0.0, entries.y, 0.0), vec3(0.0, 0.0, entries.z));
}

// A free body's inertia at `orientation`.
fn inertia_at(spec: BodySpec, orientation: vec4<f32>) -> mat3x3<f32> {
    let axes = diagonal(vec3(1.0));
    let rotation = mat3x3(rotate(orientation, axes[0]), rotate(orientation, axes[1]), rotate(orientation, axes[2]));
    return rotation * spec.inertia * transpose(rotation);
}

// What turns a free body's angular momentum into its angular velocity, about the axes that it is free in.
fn inverse_inertia_at(spec: BodySpec, orientation: vec4<f32>) -> mat3x3<f32> {
    let free = diagonal(spec.free_rotation);
    // The scale keeps the determinant within the range of `f32`.
    let scale = 1.0 / (spec.mass * spec.radius * spec.radius);
    let limited = free * inertia_at(spec, orientation) * free * scale + diagonal(1.0 - spec.free_rotation);
    // The matrix is symmetric, so these are the columns of its adjugate as well as the rows.
    let adjugate = mat3x3(cross(limited[1], limited[2]), cross(limited[2], limited[0]), cross(limited[0], limited[1]));
    return free * adjugate * free * (scale / dot(limited[0], adjugate[0]));
}
