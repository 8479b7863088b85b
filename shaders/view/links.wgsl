// A thin line from a glowing point to another, in the first one's colour for as long as it flashes.
#include "view/common.wgsl"
#include "view/corners.wgsl"

const HALF_WIDTH_POINTS = 0.9;
const BRIGHTNESS = 0.16;
// A line fades to this share at its far end, which shows its direction.
const FAR_SHARE = 0.1;
const FAINTEST_FLASH = 0.05;

struct Link {
    // With the point's index.
    start: vec4<f32>,
    end: vec4<f32>,
}

@group(0) @binding(2) var<storage, read> links: array<Link>;
@group(0) @binding(3) var<storage, read> values: array<f32>;
@group(0) @binding(4) var<storage, read> flashes: array<f32>;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) across: f32,
    @location(1) colour: vec3<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let link = links[index / QUAD_VERTICES];
    let corner = quad_corner(index);
    let flash = flashes[u32(link.start.w)];
    let start = to_view(link.start.xyz);
    let end = to_view(link.end.xyz);
    let point = select(start, end, corner.x > 0.0);
    let side = cross(end - start, point);
    let half_width = select(0.0, HALF_WIDTH_POINTS * view.pixels_per_point * pixel_size(-point.z), flash > FAINTEST_FLASH);
    let colour = colour_at(level_of(values[u32(link.start.w)])) * BRIGHTNESS * flash * select(1.0, FAR_SHARE, corner.x > 0.0);
    return Fragment(to_clip(point + corner.y * half_width * side / max(length(side), 1e-20)), corner.y, colour);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return vec4(in.colour * (1.0 - in.across * in.across), 0.0);
}
