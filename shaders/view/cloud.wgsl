// A cloud's points as flat discs in the field's colours. `cloud_light.wgsl` then lights them as one surface.

#include "view/corners.wgsl"
#include "view/object.wgsl"

const MIN_RADIUS_PIXELS = 1.0;
// The fraction of the light that an isoline lets through.
const ISOLINE_SHADE = 0.35;

@group(0) @binding(3) var<storage, read> positions: array<vec4<f32>>;
@group(0) @binding(4) var<storage, read> values: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) colour: vec3<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let point = index / QUAD_VERTICES;
    let corner = quad_corner(index);
    let centre = to_view(positions[point].xyz);
    let radius = max(point_radius(), MIN_RADIUS_PIXELS * pixel_size(-centre.z));

    let value = values[value_index(point)];
    let level = level_of(value);
    // A line would fall between the points, so isolines are bands.
    let band = view.isolines * f32(fract(0.5 * ISOLINES * level) > 0.7);
    let colour = select(NO_VALUE_COLOUR, colour_at(level) * mix(1.0, ISOLINE_SHADE, band), has_value(value));
    return Fragment(to_clip(centre + vec3(radius * corner, 0.0)), corner, colour);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    if dot(in.corner, in.corner) > 1.0 {
        discard;
    }
    return vec4(in.colour, 1.0);
}
