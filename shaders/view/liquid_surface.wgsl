// Shades the liquid over the rest of the scene: refraction, absorption, scattering, reflection and foam.
//
// It is drawn on the far panes of the tank, so each of the tank's pixels is shaded once, even from inside.

#include "view/light.wgsl"
#include "view/liquid_ripples.wgsl"
#include "view/tank_box.wgsl"
#include "view/whitewater.wgsl"

// The colours that the liquids scatter, which are all that is seen of them where they are deep.
const WATER_COLOUR = vec3(0.003, 0.115, 0.25);
const HONEY_COLOUR = vec3(0.85, 0.30, 0.003);
// How much of the light is scattered in an `absorption_length`.
const WATER_SCATTERING = 1.3;
const HONEY_SCATTERING = 1.5;
// Even a film is coloured as if it were this many `absorption_length`s thick, so that it can be seen.
const MIN_TINT = 0.2;
// Foam in the sun, and foam that other foam or the liquid shades.
const FOAM_COLOUR = vec3(1.0, 1.02, 1.02);
const SHADED_FOAM_COLOUR = vec3(0.22, 0.45, 0.64);
// Foam shades what lies this many `grain`s from it, away from the sun.
const FOAM_SHADOW_REACH = 2.4;
const BUBBLE_COLOUR = vec3(0.30, 0.70, 0.84);
// So many layers of bubbles hide half of what is behind them. With fewer, a plume would be one flat colour.
const BUBBLE_LAYERS = 7.0;
const REFLECTANCE = 0.03;
const ROUGHNESS = 0.16;
// How far what lies behind is displaced, for each unit of thickness and of the normal's slope.
const REFRACTION = 0.3;
// Beyond this many `absorption_length`s of liquid, nothing is seen.
const OPAQUE_THICKNESS = 2.5;

@group(0) @binding(7) var depths: texture_2d<f32>;
@group(0) @binding(8) var<uniform> whitewater: WhitewaterUniform;
@group(0) @binding(9) var<storage, read> coverage: array<vec2<u32>>;
@group(0) @binding(10) var behind: texture_2d<f32>;

// What a ray passes once it has entered the liquid.
struct Passage {
    // The length of it that is in the liquid.
    thickness: f32,
    // How far along it the liquid is entered a second time, or 0 if it is not.
    second_entry: f32,
    // The thickness in front of that.
    first_thickness: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return clamp_depth(to_clip(to_view(pane_corner(index, FAR_SIDE))));
}

// Marches `ray` over `span`, which starts on the liquid's surface.
fn passage_over(ray: Ray, span: vec2<f32>) -> Passage {
    var passage = Passage(0.0, 0.0, 0.0);
    var along = span.x;
    var level = SURFACE_LEVEL + 1e-3;
    let max_thickness = OPAQUE_THICKNESS * absorption_length();
    for (var step = 0; step < MAX_STEPS && along < span.y && passage.thickness < max_thickness; step++) {
        let next_along = min(along + safe_step(level), span.y);
        let next_level = level_at(point_on(ray, next_along));
        let was_inside = level > SURFACE_LEVEL;
        let is_inside = next_level > SURFACE_LEVEL;
        var crossing = along;
        if was_inside != is_inside {
            crossing = crossing_between(vec2(along, next_along), vec2(level, next_level));
            if is_inside && passage.second_entry == 0.0 {
                passage.second_entry = crossing;
                passage.first_thickness = passage.thickness;
            }
        }
        passage.thickness += select(0.0, crossing - along, was_inside) + select(0.0, next_along - crossing, is_inside);
        along = next_along;
        level = next_level;
    }
    return passage;
}

fn world_direction(direction: vec3<f32>) -> vec3<f32> {
    return (object.world_from_object * vec4(direction, 0.0)).xyz;
}

// How far along the ray through `pixel` the nearest solid is.
fn solid_distance(pixel: vec2<f32>) -> f32 {
    let depth = textureLoad(depths, vec2<u32>(clamp(pixel, vec2(0.0), view.pixels - 1.0)), 0).r;
    return select(distance_of(depth) * length(ray_through(pixel)), 1e30, depth == 1.0);
}

// What the surface mirrors towards the eye, and in `a` the fraction of the light that this takes.
// Directions are in the world.
fn reflection(normal: vec3<f32>, to_eye: vec3<f32>, sunlit: f32) -> vec4<f32> {
    let fraction = min(fresnel(vec3(REFLECTANCE), dot(normal, to_eye)).x, 0.6);
    let glint = REFLECTANCE * sunlit * min(highlight(normal, to_eye, ROUGHNESS), 160.0);
    // A ray that the free surface mirrors downwards meets more of it, and leaves at a low angle.
    var mirrored = reflect(-to_eye, normal);
    mirrored.y = max(mirrored.y, mix(-1.0, -0.4 * mirrored.y, saturate(4.0 * normal.y)));
    return vec4(fraction * sky(mirrored, 0.0) + glint * SUN_COLOUR, fraction);
}

fn scattering() -> f32 {
    return mix(WATER_SCATTERING, HONEY_SCATTERING, liquid.honey);
}

// The fraction of the light that gets through `thickness` of the liquid.
fn transmittance(thickness: f32) -> vec3<f32> {
    return exp(-(view.absorption + 0.5 * scattering()) * thickness / absorption_length());
}

// The liquid that `ray` enters at the start of `span`, with the scene behind it. `wall` is the normal of the glass if
// it enters there, and otherwise zero. In `a` is how much sun foam would get there.
fn shaded(pixel: vec2<f32>, ray: Ray, span: vec2<f32>, wall: vec3<f32>) -> vec4<f32> {
    let point = point_on(ray, span.x);
    let on_glass = dot(wall, wall);
    let own_normal = select(rippled_normal(point), wall, on_glass > 0.0);
    let normal = world_direction(own_normal);
    let to_eye = -world_direction(ray.direction);
    let sunlit = unshadowed(to_world(point), normal, 1.5);
    let passage = passage_over(ray, span);

    // Refraction. A solid in front of the surface cannot be what is seen through it.
    let bend = REFRACTION * min(passage.thickness, 0.3 * absorption_length()) * (1.0 - on_glass) / pixel_size(span.x);
    let tilt = direction_to_view(own_normal - 0.7 * vec3(0.0, saturate(own_normal.y), 0.0));
    let bent_pixel = pixel + bend * vec2(-tilt.x, tilt.y);
    let source = select(pixel, bent_pixel, solid_distance(bent_pixel) > span.x);
    let refracted = textureSampleLevel(behind, volume_sampler, source / view.pixels, 0.0).rgb;

    // Absorption, and the light that is scattered a little way in.
    let thickness = passage.thickness + MIN_TINT * absorption_length() * saturate(passage.thickness / grain());
    let within = point_on(ray, span.x + min(0.4 * passage.thickness, 0.2 * absorption_length()));
    let texel = liquid_light_texel(within) * vec4(0.35 * on_glass, 1.6, 1.0, 1.0);
    let sunlight = light_through_liquid(texel, within) * mix(sunlit, 1.0, 0.35) * (0.62 + 0.38 * dot(normal, view.sun));
    let cloudiness = 1.0 - exp(-scattering() * thickness / absorption_length());
    let scattered = mix(WATER_COLOUR, HONEY_COLOUR, liquid.honey) * (0.3 + 0.95 * sunlight) * cloudiness;
    var colour = refracted * transmittance(thickness) + scattered;

    if !IS_LOW_QUALITY && passage.second_entry > 0.0 {
        let second = reflection(world_direction(normal_at(point_on(ray, passage.second_entry), 1.5)), to_eye, 0.5);
        colour += second.rgb * transmittance(passage.first_thickness);
    }
    let first = reflection(normal, to_eye, sunlit * (1.0 - on_glass)) * saturate(passage.thickness / grain());
    let foam_sun = mix(0.35, 1.0, sunlit) * saturate(0.72 + 0.4 * dot(normal, view.sun));
    return vec4(colour * (1.0 - first.a) + first.rgb, foam_sun);
}

// How many times over a pixel is covered by flecks in the air or on the surface, and by those under the surface.
fn coverage_at(pixel: vec2<f32>) -> vec2<f32> {
    let size = vec2<f32>(whitewater.coverage_size);
    let place = vec2<u32>(clamp(pixel / view.pixels * size, vec2(0.0), size - 1.0));
    return vec2<f32>(coverage[place.x + whitewater.coverage_size.x * place.y]) / FULL_COVERAGE;
}

// The fraction of the sun that the foam beside `pixel` leaves to that in it, which is this far from the eye.
fn foam_sunlight(pixel: vec2<f32>, distance: f32) -> f32 {
    let step = direction_in_view(view.sun).xy * vec2(1.0, -1.0) * FOAM_SHADOW_REACH * grain() / pixel_size(distance);
    let aside = 0.25 * vec2(-step.y, step.x);
    let near = coverage_at(pixel + 0.25 * step).x + coverage_at(pixel + 0.5 * step + aside).x;
    let far = coverage_at(pixel + 0.75 * step - aside).x + coverage_at(pixel + step).x;
    return saturate((0.8 + coverage_at(pixel).x) / (0.8 + 0.45 * (near + far)));
}

@fragment
fn fragment(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let ray = eye_ray(pixel.xy);
    var span = span_in_grid(ray);
    span.y = min(span.y, solid_distance(pixel.xy));

    // In `a`, how much sun there is for foam.
    var colour = vec4(textureLoad(behind, vec2<u32>(pixel.xy), 0).rgb, mix(1.0, 0.3, view.daylight));
    if span.x < span.y {
        let along = first_entry(ray, span).along;
        if along < span.y {
            let entries = slab_entries(ray, grid.origin, grid.origin + grid_extent());
            let wall = -sign(ray.direction) * vec3<f32>(entries >= vec3(along - 1e-4 * grain()));
            colour = shaded(pixel.xy, ray, vec2(along, span.y), wall / max(length(wall), 1.0));
        }
    }

    let layers = coverage_at(pixel.xy);
    let foam = 1.0 - exp(-layers.x);
    if foam > 0.0 && !IS_LOW_QUALITY {
        colour.a *= foam_sunlight(pixel.xy, 0.5 * (span.x + span.y));
    }
    let with_bubbles = mix(colour.rgb, BUBBLE_COLOUR, layers.y / (layers.y + BUBBLE_LAYERS));
    return vec4(mix(with_bubbles, mix(SHADED_FOAM_COLOUR, FOAM_COLOUR, colour.a * mix(0.62, 1.0, foam)), foam), 1.0);
}
