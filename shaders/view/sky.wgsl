// The sky that lights the scene and that glossy things mirror: dusk on the dark stage, and noon on the light one.
//
// It is a gradient with banks of bright cloud, whose edges show every ripple. Like the sun, it turns with the camera.

#include "view/common.wgsl"

const SUN_COLOUR = vec3(1.0, 0.94, 0.85);
const DUSK_GROUND = vec3(0.05, 0.06, 0.08);
const DUSK_HORIZON = vec3(0.08, 0.27, 0.46);
const DUSK_ZENITH = vec3(0.26, 0.42, 0.72);
const NOON_GROUND = vec3(0.42, 0.44, 0.48);
const NOON_HORIZON = vec3(0.80, 0.88, 1.0);
const NOON_ZENITH = vec3(0.32, 0.50, 0.88);
const CLOUD_COLOUR = vec3(4.6, 5.8, 6.2);
// The fraction of the upper sky that clouds cover, which is what a rough surface sees of them.
const CLOUD_COVER = 0.07;

// How much of the sky in `direction` is cloud. `blur` widens the clouds' edges.
fn cloud_at(direction: vec3<f32>, blur: f32) -> f32 {
    let right = view.world_from_view[0].xz;
    let level = vec2(dot(direction.xz, right), dot(direction.xz, vec2(-right.y, right.x)));
    let point = level / (abs(direction.y) + 0.35);
    let warped = point + 0.22 * sin(vec2(4.3, 3.7) * point.yx + vec2(0.4, 1.9));
    let height = sin(2.1 * warped.x + 2.6) * 0.45 + sin(5.2 * warped.y - 0.6 * warped.x + 0.6) * 0.55;
    let thickness = smoothstep(-0.1 - blur, 1.1 + blur, height);
    return thickness * thickness * smoothstep(0.1, 0.75, direction.y);
}

fn clear_sky(height: f32) -> vec3<f32> {
    let ground = mix(DUSK_GROUND, NOON_GROUND, view.daylight);
    let horizon = mix(DUSK_HORIZON, NOON_HORIZON, view.daylight);
    let zenith = mix(DUSK_ZENITH, NOON_ZENITH, view.daylight);
    return mix(mix(horizon, zenith, saturate(1.4 * height)), ground, saturate(-4.0 * height));
}

// The light from `direction` in the world, as a surface of this `roughness` mirrors it. It leaves out the sun.
fn sky(direction: vec3<f32>, roughness: f32) -> vec3<f32> {
    let blurred = CLOUD_COVER * saturate(2.0 * direction.y + 0.5);
    let cloud = mix(cloud_at(direction, roughness), blurred, saturate(1.6 * roughness));
    return mix(clear_sky(direction.y), CLOUD_COLOUR, cloud);
}

// The sky's light on a matt surface that faces `normal` in the world.
fn skylight(normal: vec3<f32>) -> vec3<f32> {
    let from_above = mix(vec3(0.27, 0.35, 0.50), vec3(0.44, 0.51, 0.63), view.daylight);
    let from_below = mix(vec3(0.10, 0.11, 0.14), vec3(0.36, 0.37, 0.39), view.daylight);
    return mix(from_below, from_above, 0.5 + 0.5 * normal.y);
}

// Schlick's approximation to the fraction of light that a surface mirrors, from that at right angles.
fn fresnel(head_on: vec3<f32>, cosine: f32) -> vec3<f32> {
    let grazing = 1.0 - saturate(cosine);
    let squared = grazing * grazing;
    return head_on + (1.0 - head_on) * squared * squared * grazing;
}

// The brightness of the sun's highlight, before the Fresnel factor: GGX, with Kelemen's term for the geometry.
fn highlight(normal: vec3<f32>, to_eye: vec3<f32>, roughness: f32) -> f32 {
    let halfway = normalize(view.sun + to_eye);
    let alpha_squared = roughness * roughness * roughness * roughness;
    let cosine = saturate(dot(normal, halfway));
    let spread = cosine * cosine * (alpha_squared - 1.0) + 1.0;
    let facing = max(dot(halfway, to_eye), 0.1);
    return alpha_squared / (4.0 * spread * spread * facing * facing) * saturate(dot(normal, view.sun));
}
