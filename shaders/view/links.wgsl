// A thin line from a glowing point to another, in the first one's colour for as long as it flashes.

#include "view/corners.wgsl"
#include "view/object.wgsl"

const HALF_WIDTH_POINTS = 0.9;
const BRIGHTNESS = 0.16;
// A line fades to this fraction of its brightness at its end, which shows its direction.
const END_BRIGHTNESS = 0.1;
// A line whose start point flashes less than this is not drawn.
const MIN_FLASH = 0.05;

struct Link {
    start: vec3<f32>,
    // The index of the point at the start.
    start_index: f32,
    end: vec4<f32>,
}

@group(0) @binding(3) var<storage, read> links: array<Link>;
@group(0) @binding(4) var<storage, read> values: array<f32>;
@group(0) @binding(5) var<storage, read> flashes: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) across: f32,
    @location(1) colour: vec3<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let link = links[index / QUAD_VERTICES];
    let corner = quad_corner(index);
    let source = value_index(u32(link.start_index));
    let flash = flashes[source];

    let start = to_view(link.start);
    let end = to_view(link.end.xyz);
    let point = select(start, end, corner.x > 0.0);
    let side = cross(end - start, point);
    let lit_half_width = HALF_WIDTH_POINTS * view.pixels_per_point * pixel_size(-point.z);
    let half_width = select(0.0, lit_half_width, flash > MIN_FLASH);

    let fade = select(1.0, END_BRIGHTNESS, corner.x > 0.0);
    let colour = colour_at(level_of(values[source])) * BRIGHTNESS * flash * fade;
    return Fragment(to_clip(point + corner.y * half_width * side / max(length(side), 1e-20)), corner.y, colour);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return vec4(in.colour * (1.0 - in.across * in.across), 0.0);
}
