// Brings the scene to the view's size, smooths its edges, and encodes it as sRGB, in which egui blends.
//
// A scene drawn at twice the size is averaged by the bilinear sampler. Any other is blurred along its edges,
// in the manner of FXAA (Lottes 2009).

#include "view/corners.wgsl"

// Brightness must differ by this much across a pixel for it to lie on an edge.
const EDGE_CONTRAST = 0.06;
// How far along an edge the blur may reach.
const MAX_BLUR_TEXELS = 2.5;

@group(0) @binding(3) var scene: texture_2d<f32>;
@group(0) @binding(4) var bilinear: sampler;

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let screen = screen_corner(index);
    return Fragment(vec4(screen, 0.0, 1.0), 0.5 + vec2(0.5, -0.5) * screen);
}

// The blur reaches this fraction of a stair's length to either side.
const BLUR_PER_STAIR = 0.4;
// A scene with more texels than this across each pixel is smoothed by its sampling alone.
const MIN_SUPERSAMPLING = 1.9;

fn colour_at(uv: vec2<f32>) -> vec3<f32> {
    return textureSampleLevel(scene, bilinear, uv, 0.0).rgb;
}

fn brightness_at(uv: vec2<f32>) -> f32 {
    return sqrt(dot(colour_at(uv), vec3(0.3, 0.5, 0.2)));
}

// The colour at `uv`, blurred along the edge that passes through it, if there is one.
fn antialiased(uv: vec2<f32>, texel: vec2<f32>) -> vec3<f32> {
    let diagonal_change = brightness_at(uv + 0.5 * texel) - brightness_at(uv - 0.5 * texel);
    let antidiagonal_change =
        brightness_at(uv + vec2(0.5, -0.5) * texel) - brightness_at(uv - vec2(0.5, -0.5) * texel);
    let gradient = vec2(diagonal_change + antidiagonal_change, diagonal_change - antidiagonal_change);
    if length(gradient) < EDGE_CONTRAST {
        return colour_at(uv);
    }

    // The nearer an edge is to an axis, the longer its stairs.
    let along = vec2(-gradient.y, gradient.x) / length(gradient);
    let reach = min(BLUR_PER_STAIR / max(min(abs(along.x), abs(along.y)), 1e-3), MAX_BLUR_TEXELS) * along * texel;
    return (colour_at(uv - reach) + colour_at(uv) + colour_at(uv + reach)) / 3.0;
}

fn srgb_from_linear(linear: vec3<f32>) -> vec3<f32> {
    return select(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, linear <= vec3(0.0031308));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let texel = 1.0 / vec2<f32>(textureDimensions(scene));
    let is_supersampled = dpdx(in.uv.x) > MIN_SUPERSAMPLING * texel.x;
    if is_supersampled {
        return vec4(srgb_from_linear(colour_at(in.uv)), 1.0);
    }
    return vec4(srgb_from_linear(antialiased(in.uv, texel)), 1.0);
}
