// The transform and sizes of the object that is being drawn.
//
// `world_from_object` places it on the stage, and view space has the camera at its origin, looking along -z.

#include "view/common.wgsl"

struct ObjectUniform {
    world_from_object: mat4x4<f32>,
    view_from_object: mat4x4<f32>,
    // The factor by which the two transforms multiply lengths.
    scale: f32,
    // A point's radius or a bar's half width, in the object's coordinates.
    radius: f32,
    // How strongly each of a network's fibres shows.
    opacity: f32,
    // 1 if the field displaces a mesh's vertices, and otherwise 0.
    relief: f32,
    // Where the object's values start in each field.
    first_value: u32,
    // 1 if only the fronts of a solid's triangles are drawn, and otherwise 0.
    cut_away: f32,
    // 1 over the value that tints a solid fully, or 0 if it has no tint.
    tint_scale: f32,
    // 1 if a solid's tint is the field that is shown, and otherwise 0.
    shows_field: f32,
    // A solid's own colour.
    colour: vec3<f32>,
    // 1 if a solid's vertices have materials, and otherwise 0.
    is_painted: f32,
}

@group(0) @binding(2) var<uniform> object: ObjectUniform;

fn to_world(position: vec3<f32>) -> vec3<f32> {
    return (object.world_from_object * vec4(position, 1.0)).xyz;
}

fn to_view(position: vec3<f32>) -> vec3<f32> {
    return (object.view_from_object * vec4(position, 1.0)).xyz;
}

// Rotates a direction or a normal into view space, keeping its length.
fn direction_to_view(direction: vec3<f32>) -> vec3<f32> {
    return (object.view_from_object * vec4(direction, 0.0)).xyz / object.scale;
}

// The inverse of `direction_to_view`, for an object that is not scaled.
fn direction_from_view(direction: vec3<f32>) -> vec3<f32> {
    return (vec4(direction, 0.0) * object.view_from_object).xyz;
}

// The camera's position in the coordinates of an object that is not scaled.
fn eye_in_object() -> vec3<f32> {
    return direction_from_view(-object.view_from_object[3].xyz);
}

// A point's radius in view space.
fn point_radius() -> f32 {
    return object.radius * object.scale;
}

// The index in a field of the object's point, bar or vertex number `element`.
fn value_index(element: u32) -> u32 {
    return object.first_value + element;
}
