// Brings the scene to the view's size, smooths its edges, adds the bloom, maps its light to what a display can show,
// and encodes that as sRGB, in which egui blends.
//
// A scene drawn at twice the size is averaged. Any other is blurred along its edges, in the manner of FXAA
// (Lottes 2009). Both average what a display would show, since one very bright pixel would otherwise outweigh the rest.

#include "view/common.wgsl"
#include "view/filter.wgsl"
#include "view/random.wgsl"

// Brightness must differ by this much across a pixel for it to lie on an edge.
const EDGE_CONTRAST = 0.06;
// How far along an edge the blur may reach.
const MAX_BLUR_TEXELS = 2.5;
// The blur reaches this fraction of a stair's length to either side.
const BLUR_PER_STAIR = 0.4;
// A scene with more texels than this across each pixel is smoothed by averaging alone.
const MIN_SUPERSAMPLING = 1.9;
const BLOOM_STRENGTH = 0.5;
// Light up to this is shown as it is.
const KNEE = 0.8;
// How quickly light beyond white loses its colour.
const WHITENING = 0.12;

@group(0) @binding(5) var bloom: texture_2d<f32>;

// Keeps the hue, and bends brightness above the knee towards white, as the Khronos PBR Neutral tone mapper does.
// Without lighting, colours are left exactly as the legend has them.
fn tone_mapped(light: vec3<f32>) -> vec3<f32> {
    let peak = max(max_element(light), KNEE);
    let shown = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let whiteness = 1.0 - 1.0 / (WHITENING * (peak - shown) + 1.0);
    return saturate(select(light, mix(light * shown / peak, vec3(shown), whiteness), view.lighting > 0.0));
}

fn brightness_at(uv: vec2<f32>, offset: vec2<f32>) -> f32 {
    return sqrt(saturate(dot(source_at(uv, offset), vec3(0.3, 0.5, 0.2))));
}

// The four offsets in texels at which to average the scene round `uv`: one in x and y, and one in z and
// w, and both negated.
fn offsets_to_average(uv: vec2<f32>) -> vec4<f32> {
    let diagonal_change = brightness_at(uv, vec2(0.5, 0.5)) - brightness_at(uv, vec2(-0.5, -0.5));
    let antidiagonal_change = brightness_at(uv, vec2(0.5, -0.5)) - brightness_at(uv, vec2(-0.5, 0.5));
    let gradient = vec2(diagonal_change + antidiagonal_change, diagonal_change - antidiagonal_change);
    if length(gradient) < EDGE_CONTRAST {
        return vec4(0.0);
    }

    // The nearer an edge is to an axis, the longer its stairs.
    let along = vec2(-gradient.y, gradient.x) / length(gradient);
    let reach = min(BLUR_PER_STAIR / max(min(abs(along.x), abs(along.y)), 1e-3), MAX_BLUR_TEXELS) * along;
    return vec4(reach, reach / 3.0);
}

fn srgb_from_linear(linear: vec3<f32>) -> vec3<f32> {
    return select(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, linear <= vec3(0.0031308));
}

// What is shown at `uv`, with the bloom.
fn antialiased(uv: vec2<f32>, is_supersampled: bool) -> vec3<f32> {
    let glow = BLOOM_STRENGTH * textureSampleLevel(bloom, bilinear, uv, 0.0).rgb;
    var offsets = vec4(0.5, 0.5, 0.5, -0.5);
    if !is_supersampled {
        offsets = offsets_to_average(uv);
    }

    var colour = tone_mapped(source_at(uv, offsets.xy) + glow);
    if any(offsets != vec4(0.0)) {
        colour += tone_mapped(source_at(uv, -offsets.xy) + glow);
        colour += tone_mapped(source_at(uv, offsets.zw) + glow);
        colour += tone_mapped(source_at(uv, -offsets.zw) + glow);
        colour *= 0.25;
    }
    return colour;
}

// What is shown at `uv` in the low quality, which only softens edges.
fn softened(uv: vec2<f32>, is_supersampled: bool) -> vec3<f32> {
    let reach = select(0.25, 0.0, is_supersampled);
    return tone_mapped(0.5 * (source_at(uv, vec2(reach, reach)) + source_at(uv, vec2(-reach, -reach))));
}

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    let is_supersampled = dpdx(in.uv.x) * view.pixels.x > MIN_SUPERSAMPLING;
    var colour: vec3<f32>;
    if IS_LOW_QUALITY {
        colour = softened(in.uv, is_supersampled);
    } else {
        colour = antialiased(in.uv, is_supersampled);
    }
    // Without dithering, a dark gradient shows bands in eight bits.
    return vec4(srgb_from_linear(colour) + dither(in.pixel.xy) / 255.0, 1.0);
}
