// The stage: a floor that fades into a haze under the sky, or the stars, or a plain glow behind lights.

#include "view/full_screen.wgsl"
#include "view/light.wgsl"
#include "view/stars.wgsl"

const HAZE_COLOUR = vec3(0.011, 0.019, 0.036);
const HIGH_SKY_COLOUR = vec3(0.004, 0.008, 0.020);
const FLOOR_COLOUR = vec3(0.040, 0.058, 0.088);
const DAY_HAZE_COLOUR = vec3(0.70, 0.77, 0.86);
const DAY_HIGH_SKY_COLOUR = vec3(0.50, 0.64, 0.86);
const DAY_FLOOR_COLOUR = vec3(0.68, 0.68, 0.67);
// The fraction of the sky's light that the floor loses under the centre of the bounds.
const CONTACT_SHADOW = 0.55;
// The fraction of the light that the corners of the view lose.
const VIGNETTE = 0.45;
const DAY_VIGNETTE = 0.14;

// The colour of the floor at `point`, which is `from_centre` from below the middle of the bounds.
fn floor_colour(point: vec3<f32>, from_centre: vec2<f32>) -> vec3<f32> {
    let up = vec3(0.0, 1.0, 0.0);
    let in_footprint = from_centre / (0.5 * bounds_size().xz + 0.05 * max_element(bounds_size()));
    let open_sky = 1.0 - CONTACT_SHADOW * exp(-1.2 * dot(in_footprint, in_footprint));
    let sunlight = sunlight_at(point, up, 1.8) * view.sun.y * select(open_sky, 1.0, view.shadow_texel > 0.0);
    return mix(FLOOR_COLOUR, DAY_FLOOR_COLOUR, view.daylight) * (open_sky * skylight(up) + 0.8 * sunlight);
}

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    let direction = normalize(direction_in_world(ray_through(in.pixel.xy)));
    if view.stars > 0.0 {
        return vec4(starry_sky(direction), 1.0);
    }

    let haze = mix(HAZE_COLOUR, DAY_HAZE_COLOUR, view.daylight);
    var colour = 0.55 * haze;
    if view.floor_drop >= 0.0 {
        colour = mix(haze, mix(HIGH_SKY_COLOUR, DAY_HIGH_SKY_COLOUR, view.daylight), smoothstep(0.0, 0.45, direction.y));
        let height = eye_in_world().y - (view.bounds_min.y - view.floor_drop);
        let point = eye_in_world() + direction * height / max(-direction.y, 1e-4);
        let from_centre = point.xz - bounds_centre().xz;
        let coverage = 1.0 - smoothstep(0.1, 1.35, length(from_centre) / max_element(bounds_size()));
        if height > 0.0 && direction.y < 0.0 && coverage > 0.0 {
            colour = mix(colour, floor_colour(point, from_centre), coverage * coverage);
        }
    }
    let off_centre = in.uv - 0.5;
    return vec4(colour * (1.0 - 2.0 * mix(VIGNETTE, DAY_VIGNETTE, view.daylight) * dot(off_centre, off_centre)), 1.0);
}
