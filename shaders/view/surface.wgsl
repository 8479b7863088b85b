// A mesh coloured by a field at its vertices, lit from whichever side faces the camera, with its lines over it.

#include "view/light.wgsl"
#include "view/surface_vertex.wgsl"

// The fraction of the light that a line lets through.
const ISOLINE_SHADE = 0.25;
const WIRE_SHADE = 0.3;
// Lets a wire show on the dark end of a map too.
const WIRE_GLOW = 0.012;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) barycentric: vec3<f32>,
    // The `field_at` the point.
    @location(3) field: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, @location(0) index: u32, @location(1) normal: vec4<f32>) -> Fragment {
    let field = field_at(index);
    let position = to_view(displaced_position(index, field.x));
    let barycentric = vec3<f32>(vec3(corner % 3u) == vec3(0u, 1u, 2u));
    return Fragment(to_clip(position), position, direction_to_view(normal.xyz), barycentric, field);
}

// How much of a pixel is covered by the line where some coordinate is zero. `gap` is the coordinate at the pixel, and
// `per_pixel` its change over one pixel. Lines fade where they crowd closer than a few pixels.
fn line_coverage(gap: f32, per_pixel: f32) -> f32 {
    let width = per_pixel * max(view.pixels_per_point, 1.0);
    let coverage = saturate(1.1 - gap / max(width, 1e-9));
    return coverage * (1.0 - smoothstep(0.25, 0.6, width)) * smoothstep(1e-5, 1e-4, width);
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    let facet = normalize(cross(dpdy(in.position), dpdx(in.position)));
    let normal = select(normalize(select(-in.normal, in.normal, is_front)), facet, view.facets > 0.0);
    let level = level_of(in.field.x);
    let unlit = select(colour_at(level), NO_VALUE_COLOUR, in.field.y < 0.5);
    let colour = shade(unlit, shine_at(level) * in.field.y, in.position, normal);

    let band = ISOLINES * level;
    let isoline = view.isolines * line_coverage(abs(fract(band) - 0.5), fwidth(band));

    let gaps = in.barycentric;
    let steps = fwidth(in.barycentric);
    let wires = vec3(line_coverage(gaps.x, steps.x), line_coverage(gaps.y, steps.y), line_coverage(gaps.z, steps.z));
    let wire = view.wireframe * max(wires.x, max(wires.y, wires.z));
    return vec4(mix(colour * mix(1.0, ISOLINE_SHADE, isoline), WIRE_SHADE * colour + WIRE_GLOW, wire), 1.0);
}
