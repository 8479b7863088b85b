// The far walls of the tank, and its tiled base, which shows refraction, takes shadows and caustics, and gets wet.

#include "view/light.wgsl"
#include "view/tank_pane.wgsl"

const SIDE = FAR_SIDE;
const TILE_COLOUR = vec3(0.42, 0.50, 0.56);
// Tiles across the tank's narrower side.
const TILES = 6.0;
// Half the width of a joint, in tiles.
const JOINT = 0.014;
// A wet tile keeps this fraction of its brightness.
const WET_SHADE = 0.7;

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let tiles = (in.point.xz - view.bounds_min.xz) * TILES / min(bounds_size().x, bounds_size().z);
    let pixel_width = max(fwidth(tiles), vec2(1e-6));
    if in.normal.y > -0.5 {
        return glass(in);
    }

    let from_joint = abs(fract(tiles + 0.5) - 0.5);
    let joints = saturate((JOINT - from_joint) / pixel_width + 0.5) * saturate(2.0 * JOINT / pixel_width + 0.3);
    let checker = 2.0 * fract(0.5 * (floor(tiles.x) + floor(tiles.y)));
    let colour = TILE_COLOUR * (1.0 - 0.12 * checker) * (1.0 - 0.5 * max(joints.x, joints.y));

    // Under the liquid, a wet floor mirrors nothing.
    let texel = liquid_light_texel(in.point);
    let wetness = smoothstep(0.1, 0.6, texel.b);
    let gloss = wetness * (1.0 - saturate(40.0 * texel.g));
    let material = Material(colour * mix(1.0, WET_SHADE, wetness), mix(0.9, 0.12, gloss), 0.0);
    return vec4(lit(material, to_view(in.point), direction_to_view(-in.normal)), 1.0);
}
