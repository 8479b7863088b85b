// Shades the water over the rest of the scene: refraction, absorption, reflection and foam.

#include "view/common.wgsl"
#include "view/corners.wgsl"
#include "view/distances.wgsl"

// Per clear depth. Red goes first, as in real water, but all far sooner, so that a tank has the colour of a sea.
const ABSORPTION = vec3(4.4, 1.15, 0.6);
const SCATTERED = vec3(0.008, 0.135, 0.27);
const FOAM = vec3(0.62, 0.84, 0.98);
const LAMP = vec3(5.0, 5.8, 6.4);
const REFLECTANCE = 0.025;
const REFRACTION = 0.3;
const SUN = vec3(-0.31, 0.88, -0.36);

@group(0) @binding(3) var thicknesses: texture_2d<f32>;
@group(0) @binding(4) var scene: texture_2d<f32>;
@group(0) @binding(5) var bilinear: sampler;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(screen_corner(index), 0.0, 1.0);
}

// The direction through a pixel in view space, scaled to a depth of 1.
fn ray_through(pixel: vec2<f32>) -> vec3<f32> {
    let screen = vec2(2.0, -2.0) * (pixel / view.pixels - 0.5);
    return vec3(screen / vec2(view.clip_from_view[0].x, view.clip_from_view[1].y), -1.0);
}

fn surface_at(pixel: vec2<f32>) -> vec3<f32> {
    return ray_through(pixel) * distance_at(pixel);
}

// The surface's tangent across `step` pixels. At an outline, only the side that stays on the surface counts.
fn tangent(pixel: vec2<f32>, point: vec3<f32>, step: vec2<f32>) -> vec3<f32> {
    let ahead = surface_at(pixel + step) - point;
    let behind = point - surface_at(pixel - step);
    if abs(ahead.z - behind.z) < view.spacing {
        return ahead + behind;
    }
    return select(behind, ahead, abs(ahead.z) < abs(behind.z));
}

// What the water mirrors: a dim studio with two long lamps above, whose edges show every ripple.
fn surroundings(direction: vec3<f32>) -> vec3<f32> {
    let sky = mix(vec3(0.03, 0.07, 0.13), vec3(0.30, 0.58, 0.95), smoothstep(0.0, 0.8, direction.y));
    let low_lamp = 1.0 - smoothstep(0.015, 0.07, abs(direction.y - 0.52 - 0.12 * direction.x));
    let high_lamp = smoothstep(0.82, 0.88, direction.y);
    return sky + LAMP * (0.45 * low_lamp + high_lamp);
}

@fragment
fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let place = pixel.xy / view.pixels;
    let behind = textureLoad(scene, vec2<u32>(pixel.xy), 0).rgb;
    let point = surface_at(pixel.xy);
    if point.z == 0.0 {
        return vec4(behind, 1.0);
    }

    // The spheres bulge through the glass, so the water is cut to the tank and lies flat against its walls.
    let frame_from_view = transpose(mat3x3(view.view_from_frame[0].xyz, view.view_from_frame[1].xyz, view.view_from_frame[2].xyz));
    let eye = frame_from_view * -view.view_from_frame[3].xyz;
    let ray = frame_from_view * ray_through(pixel.xy);
    let entries = min((view.bounds_min - eye) / ray, (view.bounds_max - eye) / ray);
    let exits = max((view.bounds_min - eye) / ray, (view.bounds_max - eye) / ray);
    let entry = max(entries.x, max(entries.y, entries.z));
    if max(entry, -point.z) > min(exits.x, min(exits.y, exits.z)) {
        return vec4(behind, 1.0);
    }
    let wall = -sign(ray) * vec3<f32>(entries == vec3(entry));
    let from_wall = (-point.z - entry) * abs(dot(wall, ray)) / view.spacing;
    let on_glass = select(0.0, 1.0 - smoothstep(0.1, 0.7, from_wall), entry > 0.0);

    let step = max(round(0.35 * view.spacing / pixel_size(-point.z)), 1.0);
    let free_normal = normalize(cross(tangent(pixel.xy, point, vec2(0.0, step)), tangent(pixel.xy, point, vec2(step, 0.0))));
    let normal = normalize(mix(free_normal, wall * frame_from_view, on_glass));
    let to_eye = normalize(-point);
    let world_normal = (view.world_from_view * vec4(normal, 0.0)).xyz;

    let layers = textureSampleLevel(thicknesses, bilinear, place, 0.0).rg;
    let depth = layers.r / clear_depth();
    let bend = REFRACTION * min(layers.r, 0.25 * clear_depth()) * (1.0 - 0.8 * on_glass) / pixel_size(-point.z);
    let seen = textureSampleLevel(scene, bilinear, place + bend * vec2(-normal.x, normal.y) / view.pixels, 0.0).rgb;
    let daylight = 0.7 + 0.55 * dot(world_normal, SUN);
    let body = seen * exp(-ABSORPTION * (depth + 0.08)) + SCATTERED * daylight * (1.0 - exp(-3.0 * depth - 0.6));

    let mirrored = (view.world_from_view * vec4(reflect(-to_eye, normal), 0.0)).xyz;
    let fresnel = REFLECTANCE + 0.6 * pow(1.0 - saturate(dot(normal, to_eye)), 5.0);
    let glint = 0.7 * pow(saturate(dot(normal, normalize(KEY_LIGHT + to_eye))), 220.0);
    let water = mix(body, surroundings(mirrored), fresnel) + glint * (1.0 - on_glass);
    let foam = 0.75 * (1.0 - exp(-0.15 * layers.g / view.spacing)) * (1.0 - 0.6 * on_glass);
    return vec4(mix(water, FOAM * (0.6 + 0.35 * daylight), foam), 1.0);
}
