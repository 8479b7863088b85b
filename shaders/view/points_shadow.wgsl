// The depth of points as the sun sees them. Each is one triangle, which lies behind its own sphere.

#include "view/shadow.wgsl"

// The distance to a triangle's corners at which it has the area of the unit disc.
const CORNER_DISTANCE = 1.56;
// How far the triangle lies behind the point, in its radii.
const SETBACK = 2.0;

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    let angle = 2.0 * PI / 3.0 * f32(index % 3u);
    let across = normalize(cross(view.sun, vec3(0.0, 1.0, 0.0)));
    let corner = CORNER_DISTANCE * (cos(angle) * across + sin(angle) * cross(view.sun, across)) - SETBACK * view.sun;
    return to_shadow(positions[index / 3u].xyz) + view.shadow_from_world * vec4(point_radius() * corner, 0.0);
}
