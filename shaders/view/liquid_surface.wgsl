// Shades the liquid over the rest of the scene: refraction, absorption, reflection and foam.

#include "view/corners.wgsl"
#include "view/liquid_distances.wgsl"
#include "view/object.wgsl"

// Per `absorption_length`. Red goes first, as in real water, but all far sooner,
// so that a tank has the colour of a sea.
const ABSORPTION = vec3(4.4, 1.15, 0.6);
const SCATTERED_COLOUR = vec3(0.008, 0.135, 0.27);
const HONEY_ABSORPTION = vec3(1.2, 4.5, 18.0);
const HONEY_COLOUR = vec3(0.62, 0.25, 0.008);
const FOAM_COLOUR = vec3(0.62, 0.84, 0.98);
const LAMP_COLOUR = vec3(5.0, 5.8, 6.4);
const REFLECTANCE = 0.025;
const REFRACTION = 0.3;
const SUN_DIRECTION = vec3(-0.31, 0.88, -0.36);
// The step of the finite differences that give the normal, in spacings.
const NORMAL_STEP = 0.35;

@group(0) @binding(4) var thicknesses: texture_2d<f32>;
@group(0) @binding(5) var scene: texture_2d<f32>;
@group(0) @binding(6) var bilinear: sampler;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(screen_corner(index), 0.0, 1.0);
}

// The direction through a pixel in view space, scaled to a depth of 1.
fn ray_through(pixel: vec2<f32>) -> vec3<f32> {
    let screen = vec2(2.0, -2.0) * (pixel / view.pixels - 0.5);
    return vec3(screen / vec2(view.clip_from_view[0].x, view.clip_from_view[1].y), -1.0);
}

// The point of the liquid's surface that a pixel sees, in view space. Zero where there is no liquid.
fn surface_at(pixel: vec2<f32>) -> vec3<f32> {
    return ray_through(pixel) * distance_at(pixel);
}

// The surface's tangent across `step` pixels. At an outline, only the side that stays on the surface counts.
fn tangent(pixel: vec2<f32>, point: vec3<f32>, step: vec2<f32>) -> vec3<f32> {
    let ahead = surface_at(pixel + step) - point;
    let behind = point - surface_at(pixel - step);
    if abs(ahead.z - behind.z) < object.spacing {
        return ahead + behind;
    }
    return select(behind, ahead, abs(ahead.z) < abs(behind.z));
}

// What the liquid mirrors: a dim studio with two long lamps above, whose edges show every ripple.
fn surroundings(direction: vec3<f32>) -> vec3<f32> {
    let sky = mix(vec3(0.03, 0.07, 0.13), vec3(0.30, 0.58, 0.95), smoothstep(0.0, 0.8, direction.y));
    let low_lamp = 1.0 - smoothstep(0.015, 0.07, abs(direction.y - 0.52 - 0.12 * direction.x));
    let high_lamp = smoothstep(0.82, 0.88, direction.y);
    return sky + LAMP_COLOUR * (0.45 * low_lamp + high_lamp);
}

// Where a pixel's ray meets the tank.
struct TankHit {
    // False where the liquid's spheres bulge out through the glass.
    is_inside: bool,
    // 1 where the liquid lies against the wall that the ray enters by, falling to 0 away from it.
    on_glass: f32,
    // That wall's outward normal, in view space.
    wall_normal: vec3<f32>,
}

// Intersects the ray through `pixel` with the bounds by the slab method. The liquid's surface is at `surface_distance`.
fn hit_tank(pixel: vec2<f32>, surface_distance: f32) -> TankHit {
    // A liquid's transform is rigid, so the transpose of its rotation is the inverse.
    let transform = object.view_from_object;
    let object_from_view = transpose(mat3x3(transform[0].xyz, transform[1].xyz, transform[2].xyz));
    let eye = object_from_view * -transform[3].xyz;
    let ray = object_from_view * ray_through(pixel);

    let entries = min((view.bounds_min - eye) / ray, (view.bounds_max - eye) / ray);
    let exits = max((view.bounds_min - eye) / ray, (view.bounds_max - eye) / ray);
    let entry = max(entries.x, max(entries.y, entries.z));
    let is_outside = max(entry, surface_distance) > min(exits.x, min(exits.y, exits.z));

    let wall = -sign(ray) * vec3<f32>(entries == vec3(entry));
    let spacings_from_wall = (surface_distance - entry) * abs(dot(wall, ray)) / object.spacing;
    let on_glass = select(0.0, 1.0 - smoothstep(0.1, 0.7, spacings_from_wall), entry > 0.0);
    return TankHit(!is_outside, on_glass, wall * object_from_view);
}

// The normal of the filtered surface, which `pixel` sees at `point`.
fn surface_normal(pixel: vec2<f32>, point: vec3<f32>) -> vec3<f32> {
    let step = max(round(NORMAL_STEP * object.spacing / pixel_size(-point.z)), 1.0);
    return normalize(cross(tangent(pixel, point, vec2(0.0, step)), tangent(pixel, point, vec2(step, 0.0))));
}

@fragment
fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let behind = textureLoad(scene, vec2<u32>(pixel.xy), 0).rgb;
    let point = surface_at(pixel.xy);
    if point.z == 0.0 {
        return vec4(behind, 1.0);
    }

    // The spheres bulge through the glass, so the liquid is cut to the tank and lies flat against its walls.
    let tank = hit_tank(pixel.xy, -point.z);
    if !tank.is_inside {
        return vec4(behind, 1.0);
    }
    let on_glass = tank.on_glass;
    let normal = normalize(mix(surface_normal(pixel.xy, point), tank.wall_normal, on_glass));
    let to_eye = normalize(-point);
    let world_normal = (view.world_from_view * vec4(normal, 0.0)).xyz;

    let uv = pixel.xy / view.pixels;
    let sums = textureSampleLevel(thicknesses, bilinear, uv, 0.0);
    let thickness = sums.r;
    let foam_thickness = sums.g;

    // Refraction, absorption and scattering.
    let depth = thickness / absorption_length();
    let bend = REFRACTION * min(thickness, 0.25 * absorption_length()) * (1.0 - 0.8 * on_glass) / pixel_size(-point.z);
    let refracted = textureSampleLevel(scene, bilinear, uv + bend * vec2(-normal.x, normal.y) / view.pixels, 0.0).rgb;
    let sunlight = 0.7 + 0.55 * dot(world_normal, SUN_DIRECTION);
    let transmittance = exp(-mix(ABSORPTION, HONEY_ABSORPTION, object.honey) * (depth + 0.08));
    let scattered = mix(SCATTERED_COLOUR, HONEY_COLOUR, object.honey);
    let body = refracted * transmittance + scattered * sunlight * (1.0 - exp(-3.0 * depth - 0.6));

    // Reflection.
    let mirrored = (view.world_from_view * vec4(reflect(-to_eye, normal), 0.0)).xyz;
    let fresnel = REFLECTANCE + 0.6 * pow(1.0 - saturate(dot(normal, to_eye)), 5.0);
    let glint = 0.7 * pow(saturate(dot(normal, normalize(KEY_LIGHT + to_eye))), 220.0);
    let liquid = mix(body, surroundings(mirrored), fresnel) + glint * (1.0 - on_glass);

    let foam = 0.75 * (1.0 - exp(-0.15 * foam_thickness / object.spacing)) * (1.0 - 0.6 * on_glass);
    return vec4(mix(liquid, FOAM_COLOUR * (0.6 + 0.35 * sunlight), foam * (1.0 - object.honey)), 1.0);
}
