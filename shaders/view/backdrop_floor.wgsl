// A floor in a pool of light, which fades into a haze under the sky.

#include "view/backdrop.wgsl"
#include "view/light.wgsl"

const HIGH_SKY_COLOUR = vec3(0.004, 0.008, 0.020);
const FLOOR_COLOUR = vec3(0.026, 0.042, 0.070);
const DAY_HIGH_SKY_COLOUR = vec3(0.36, 0.52, 0.80);
const DAY_FLOOR_COLOUR = vec3(0.60, 0.66, 0.75);
// The fraction of the sky's light that the floor loses under the centre of the bounds.
const CONTACT_SHADOW = 0.55;

// The colour of the floor at `point`, which is `from_centre` from below the middle of the bounds.
fn floor_colour(point: vec3<f32>, from_centre: vec2<f32>) -> vec3<f32> {
    let up = vec3(0.0, 1.0, 0.0);
    let in_footprint = from_centre / (0.5 * bounds_size().xz + 0.05 * max_element(bounds_size()));
    let open_sky = 1.0 - CONTACT_SHADOW * exp(-1.2 * dot(in_footprint, in_footprint));
    var sunlight = SUN_COLOUR * open_sky;
    if !IS_LOW_QUALITY {
        sunlight = sunlight_at(point, up, 2.0) * select(open_sky, 1.0, view.shadow_texel > 0.0);
    }
    return mix(FLOOR_COLOUR, DAY_FLOOR_COLOUR, view.daylight) * (open_sky * skylight(up) + 0.8 * view.sun.y * sunlight);
}

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    let direction = normalize(direction_in_world(ray_through(in.pixel.xy)));
    var colour = mix(haze(), mix(HIGH_SKY_COLOUR, DAY_HIGH_SKY_COLOUR, view.daylight), saturate(2.0 * direction.y));

    let height = eye_in_world().y - (view.bounds_min.y - view.floor_drop);
    let point = eye_in_world() + direction * height / max(-direction.y, 1e-4);
    let from_centre = point.xz - bounds_centre().xz;
    let coverage = 1.0 - smoothstep(0.1, 1.35, length(from_centre) / max_element(bounds_size()));
    if height > 0.0 && direction.y < 0.0 && coverage > 0.0 {
        colour = mix(colour, floor_colour(point, from_centre), coverage * coverage);
    }
    return with_vignette(colour, in);
}
