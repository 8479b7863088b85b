// One direction of the narrow-range filter (Truong and Yuksel 2018), which smooths the spheres into a surface.
//
// Liquid far in front of a pixel is ignored, on both sides so that the mean stays centred. Liquid far behind is
// pulled in, which rounds the outline. The range widens along a slope. The including file defines `DIRECTION`,
// and `FILTER_RADIUS` in spacings.

#include "view/corners.wgsl"
#include "view/liquid_distances.wgsl"
#include "view/object.wgsl"

// Samples on each side of a pixel.
const TAPS = 7;
// A sample further than this, in spacings, from those accepted so far belongs to another surface.
const DEPTH_RANGE = 4.0;
// How far back a sample beyond the outline is put, in spacings.
const ROUNDING = 0.3;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(screen_corner(index), 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) u32 {
    let own_distance = distance_at(pixel.xy);
    if own_distance == 0.0 {
        return 0u;
    }

    let radius = FILTER_RADIUS * object.spacing / pixel_size(own_distance);
    let stride = max(radius / f32(TAPS), 1.0);
    let range = DEPTH_RANGE * object.spacing;

    // The nearest and furthest distances accepted so far, on each side.
    var nearest = vec2(own_distance);
    var furthest = vec2(own_distance);
    var sum = own_distance;
    var weight_sum = 1.0;
    for (var tap = 1; tap <= TAPS; tap++) {
        let offset = round(f32(tap) * stride);
        let pair = vec2(distance_at(pixel.xy - offset * DIRECTION), distance_at(pixel.xy + offset * DIRECTION));
        let is_behind = (pair == vec2(0.0)) | (pair > furthest + range);
        // Continuing the other side's slope keeps a flat surface flat up to its outline.
        let extrapolated = select(2.0 * own_distance - pair.yx, vec2(own_distance), is_behind.yx);
        let samples = select(pair, extrapolated + ROUNDING * object.spacing, is_behind);
        if offset > radius + 1.0 || any(samples < nearest - range) {
            break;
        }

        nearest = min(nearest, samples);
        furthest = max(furthest, samples);
        let weight = exp(-2.0 * offset * offset / (radius * radius));
        sum += weight * (samples.x + samples.y);
        weight_sum += 2.0 * weight;
    }
    return bitcast<u32>(sum / weight_sum);
}
