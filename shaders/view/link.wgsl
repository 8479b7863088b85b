// A link's curve, drawn as a ribbon that faces the camera.

#include "view/network.wgsl"

// The control points of a cubic Bézier curve.
struct Link {
    start: vec3<f32>,
    // The index of the point at the start.
    start_index: f32,
    first: vec4<f32>,
    second: vec4<f32>,
    end: vec4<f32>,
}

@group(0) @binding(3) var<storage, read> links: array<Link>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    // From -1 to 1 across the ribbon.
    @location(0) across: f32,
    @location(1) colour: vec3<f32>,
}

// A vertex of the ribbon at the fraction `along` of the curve. A ribbon thinner than a pixel is drawn wider and dimmer.
fn ribbon_vertex(link: Link, along: f32, across: f32, half_width_in_points: f32, colour: vec3<f32>) -> Fragment {
    let middle = mix(link.first.xyz, link.second.xyz, along);
    let before = mix(mix(link.start, link.first.xyz, along), middle, along);
    let after = mix(middle, mix(link.second.xyz, link.end.xyz, along), along);
    let point = to_view(mix(before, after, along));
    let side = cross(direction_to_view(after - before), point);

    let wanted_pixels = half_width_in_points * view.pixels_per_point;
    let pixels = select(0.0, max(wanted_pixels, 1.0), wanted_pixels > 0.0);
    let offset = across * pixels * pixel_size(-point.z) * side / max(length(side), 1e-20);
    return Fragment(to_clip(point + offset), across, colour * depth_cue(point) * min(wanted_pixels, 1.0));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return vec4(in.colour * saturate(1.0 - in.across * in.across), 0.0);
}
