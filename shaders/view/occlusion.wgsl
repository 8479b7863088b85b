// Ambient occlusion from the depth buffer, at half the scene's size (after McGuire et al. 2011).
//
// Each pixel looks at a few points round it, and loses light for each that rises above its own surface. The pattern of
// those points repeats every four pixels, so `occlusion_blur.wgsl` removes it.

#include "view/common.wgsl"
#include "view/full_screen.wgsl"

const TAPS = 8;
// How far away something still shuts out light, as a fraction of the bounds' diagonal.
const REACH = 0.045;
// The reach on the screen is at most this fraction of its height.
const MAX_SCREEN_REACH = 0.1;
const STRENGTH = 1.5;
const MIN_LIGHT = 0.3;
// A point that rises by a smaller sine than this is taken to lie in the surface.
const MIN_RISE = 0.12;
const GOLDEN_ANGLE = 2.39996;

@group(0) @binding(3) var depths: texture_2d<f32>;

// What `pixel` sees, in view space. The floor is not in the depth buffer, so it is found here.
fn seen_at(pixel: vec2<f32>) -> vec3<f32> {
    let centre = clamp(floor(pixel), vec2(0.0), view.pixels - 1.0) + 0.5;
    let ray = ray_through(centre);
    let depth = textureLoad(depths, vec2<u32>(centre), 0).r;
    let height = eye_in_world().y - (view.bounds_min.y - view.floor_drop);
    let descent = -direction_in_world(ray).y;
    let sees_floor = view.floor_drop >= 0.0 && height > 0.0 && descent > 1e-3;
    let beyond = select(1e3 * distance_of(1.0), height / descent, sees_floor);
    return ray * select(distance_of(depth), beyond, depth == 1.0);
}

// The surface's tangent across one `step`. At an outline, only the side that stays on the surface counts.
fn tangent(pixel: vec2<f32>, point: vec3<f32>, step: vec2<f32>) -> vec3<f32> {
    let ahead = seen_at(pixel + step) - point;
    let behind = point - seen_at(pixel - step);
    return select(behind, ahead, abs(ahead.z) < abs(behind.z));
}

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    // The normal needs pixels on both sides.
    let pixel = clamp(in.uv * view.pixels, vec2(2.0), max(view.pixels - 3.0, vec2(2.0)));
    let point = seen_at(pixel);
    let reach = REACH * length(bounds_size());
    let outside = abs(point_in_world(point) - bounds_centre()) - 0.5 * bounds_size();
    if max_element(outside) > 2.0 * reach {
        return vec4(1.0);
    }

    let down = tangent(pixel, point, vec2(0.0, 2.0)) / reach;
    let right = tangent(pixel, point, vec2(2.0, 0.0)) / reach;
    let normal = normalize(cross(down, right) + vec3(0.0, 0.0, 1e-12));
    let reach_in_pixels = min(reach / pixel_size(-point.z), MAX_SCREEN_REACH * view.pixels.y);
    let place = vec2<u32>(in.pixel.xy) % 4u;
    let phase = f32((5u * place.x + 13u * place.y) % 16u) / 16.0;
    let turn = 2.0 * PI * f32(place.x + 4u * place.y) / 16.0;

    var occlusion = 0.0;
    for (var tap = 0; tap < TAPS; tap++) {
        let angle = turn + GOLDEN_ANGLE * f32(tap);
        let outwards = (f32(tap) + phase) / f32(TAPS);
        let offset = seen_at(pixel + (2.0 + outwards * reach_in_pixels) * vec2(cos(angle), sin(angle))) - point;
        let gap = max(length(offset), 1e-6 * reach);
        occlusion += saturate(dot(offset, normal) / gap - MIN_RISE) * saturate(2.0 - gap / reach);
    }
    return vec4(max(1.0 - STRENGTH * occlusion / f32(TAPS), MIN_LIGHT));
}
