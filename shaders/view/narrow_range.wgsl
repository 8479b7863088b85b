// One direction of the narrow-range filter (Truong and Yuksel 2018), which smooths the spheres into a surface.
//
// Water far in front of a pixel is ignored, on both sides so that the mean stays centred. Water far behind is
// pulled in, which rounds the outline. The range widens along a slope. The including file defines `DIRECTION`,
// and `FILTER_RADIUS` in spacings.

#include "view/common.wgsl"
#include "view/corners.wgsl"
#include "view/distances.wgsl"

const TAPS = 7;
// In spacings.
const DEPTH_RANGE = 4.0;
const ROUNDING = 0.3;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(screen_corner(index), 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) u32 {
    let own = distance_at(pixel.xy);
    if own == 0.0 {
        return 0u;
    }
    let radius = FILTER_RADIUS * view.spacing / pixel_size(own);
    let stride = max(radius / f32(TAPS), 1.0);
    let range = DEPTH_RANGE * view.spacing;

    // The nearest and furthest distances accepted so far, on each side.
    var nearest = vec2(own);
    var furthest = vec2(own);
    var sum = own;
    var weights = 1.0;
    for (var tap = 1; tap <= TAPS; tap++) {
        let reach = round(f32(tap) * stride);
        let pair = vec2(distance_at(pixel.xy - reach * DIRECTION), distance_at(pixel.xy + reach * DIRECTION));
        let is_behind = (pair == vec2(0.0)) | (pair > furthest + range);
        // Continuing the other side's slope keeps a flat surface flat up to its outline.
        let continued = select(2.0 * own - pair.yx, vec2(own), is_behind.yx) + ROUNDING * view.spacing;
        let used = select(pair, continued, is_behind);
        if reach > radius + 1.0 || any(used < nearest - range) {
            break;
        }
        nearest = min(nearest, used);
        furthest = max(furthest, used);
        let weight = exp(-2.0 * reach * reach / (radius * radius));
        sum += weight * (used.x + used.y);
        weights += 2.0 * weight;
    }
    return bitcast<u32>(sum / weights);
}
