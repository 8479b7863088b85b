// A mesh coloured by a field at its vertices, lit from whichever side faces the camera, with its lines over it.
#include "view/common.wgsl"
#include "view/mesh.wgsl"

// The share of the light that a line lets through.
const ISOLINE_SHADE = 0.25;
const WIRE_SHADE = 0.3;
// Lets a wire show on the dark end of a map too.
const WIRE_GLOW = 0.012;

@group(0) @binding(3) var<storage, read> values: array<f32>;
@group(0) @binding(4) var<storage, read> relief: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) barycentric: vec3<f32>,
    // The value, and 1 where there is one.
    @location(3) field: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @location(0) index: u32, @location(1) normal: vec4<f32>) -> Fragment {
    let field = select(vec2(0.0), vec2(values[index], 1.0), has_value(values[index]));
    var point = vertex_position(index);
    if view.relief > 0.0 {
        point += clamp(field.x, -2.0, 2.0) * vec3(relief[3u * index], relief[3u * index + 1u], relief[3u * index + 2u]);
    }
    let position = to_view(point);
    let barycentric = vec3<f32>(vec3(corner % 3u) == vec3(0u, 1u, 2u));
    return Fragment(to_clip(position), position, (view.view_from_frame * vec4(normal.xyz, 0.0)).xyz, barycentric, field);
}

// How much of a pixel a line covers. Lines fade where they crowd closer than a few pixels.
fn line_cover(gap: f32, per_pixel: f32) -> f32 {
    let width = per_pixel * max(view.pixels_per_point, 1.0);
    return saturate(1.1 - gap / max(width, 1e-9)) * (1.0 - smoothstep(0.25, 0.6, width)) * smoothstep(1e-5, 1e-4, width);
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    let facet = normalize(cross(dpdy(in.position), dpdx(in.position)));
    let normal = select(normalize(select(-in.normal, in.normal, is_front)), facet, view.facets > 0.0);
    let to_eye = normalize(-in.position);
    let level = level_of(in.field.x);
    let colour = select(shade(level, normal, to_eye), lit(NO_VALUE, 0.0, normal, to_eye), in.field.y < 0.5);

    let band = ISOLINES * level;
    let isoline = view.isolines * line_cover(abs(fract(band) - 0.5), fwidth(band));
    let steps = fwidth(in.barycentric);
    let place = in.barycentric;
    let wires = vec3(line_cover(place.x, steps.x), line_cover(place.y, steps.y), line_cover(place.z, steps.z));
    let wire = view.wireframe * max(wires.x, max(wires.y, wires.z));
    return vec4(mix(colour * mix(1.0, ISOLINE_SHADE, isoline), WIRE_SHADE * colour + WIRE_GLOW, wire), 1.0);
}
