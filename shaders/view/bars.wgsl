// Square columns, each in the colour of its value.

#include "view/corners.wgsl"
#include "view/field_light.wgsl"
#include "view/object.wgsl"

const BOX_FACES = 6u;
// A column's foot is this much darker than its top.
const FOOT_SHADE = 0.55;

@group(0) @binding(3) var<storage, read> tops: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> values: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) colour: vec3<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let bar = index / (BOX_FACES * QUAD_VERTICES);
    let on_bar = index % (BOX_FACES * QUAD_VERTICES);
    let corner = box_corner(on_bar);
    var point = tops[bar].xyz + object.radius * corner;
    point.y = select(view.bounds_min.y, tops[bar].y, corner.y > 0.0);

    let position = to_view(point);
    let normal = direction_to_view(face_normal(on_bar / QUAD_VERTICES));
    let value = values[value_index(bar)];
    let colour = select(NO_VALUE_COLOUR, colour_at(level_of(value)), has_value(value));
    let shaded = lit_field(colour, 0.0, direction_in_world(normal), direction_in_world(normalize(-position)), 1.0);
    return Fragment(to_clip(position), shaded * select(1.0 - FOOT_SHADE * view.lighting, 1.0, corner.y > 0.0));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return vec4(in.colour, 1.0);
}
