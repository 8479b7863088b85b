// The far panes of the tank: a tiled base that shows refraction and takes shadows, and frosted walls.

#include "view/corners.wgsl"
#include "view/shadow_lookup.wgsl"
#include "view/tank_box.wgsl"

const TILE_COLOUR = vec3(0.36, 0.43, 0.50);
const GLASS_COLOUR = vec3(0.30, 0.46, 0.66);
// Tiles across the tank's narrower side.
const TILES = 5.0;
const WALL_FOOT_OPACITY = 0.16;
const WALL_TOP_OPACITY = 0.015;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) point: vec3<f32>,
    @location(1) @interpolate(flat, either) is_base: u32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let pane = index / QUAD_VERTICES;
    let axis = pane / 2u;
    let side = 2.0 * f32(pane % 2u) - 1.0;
    let centre = to_view(box_point(axis, side, vec2(0.0)));
    let is_far = dot(centre - to_view(box_point(axis, 0.0, vec2(0.0))), centre) > 0.0;
    // A near pane collapses to a point.
    let point = box_point(axis, side, quad_corner(index) * f32(is_far));
    return Fragment(to_clip(to_view(point)), point, u32(axis == 1u && side < 0.0));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let size = view.bounds_max - view.bounds_min;
    let tiles = (in.point.xz - view.bounds_min.xz) * TILES / min(size.x, size.z);
    let pixels_to_joint = abs(fract(tiles + 0.5) - 0.5) / (fwidth(tiles) * max(view.pixels_per_point, 1.0));
    if in.is_base == 0u {
        let relative_height = (in.point.y - view.bounds_min.y) / size.y;
        return mix(WALL_FOOT_OPACITY, WALL_TOP_OPACITY, sqrt(relative_height)) * vec4(GLASS_COLOUR, 1.0);
    }

    let joint = saturate(1.0 - min(pixels_to_joint.x, pixels_to_joint.y));
    let checker = 2.0 * fract(0.5 * (floor(tiles.x) + floor(tiles.y)));
    let light = light_at(to_world(in.point));
    return vec4(TILE_COLOUR * (1.0 - 0.14 * checker) * (1.0 - 0.4 * joint) * mix(light, vec3(1.0), 0.3), 1.0);
}
