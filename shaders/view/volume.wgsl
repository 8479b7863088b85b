// Samples a volume, and marches rays through it.
//
// A texel's first channel is how full space is, from 0 to 1. Far from any surface it goes on: each 1 below 0 or above 1
// is a block that a ray may skip. The other channels are the substance's three values, times the first.
//
// Binding 4 is the substance's own uniform.

#include "view/volume_grid.wgsl"

// A ray's step in voxels: at a surface, and where space is quite empty or full. A longer one would pass through a thin
// sheet, which only the low quality does not have.
const STEPS = vec2(0.6, 1.1);
const LOW_QUALITY_STEPS = vec2(0.8, 1.8);
// No ray takes more steps.
const MAX_STEPS = 320;

@group(0) @binding(5) var volume: texture_3d<f32>;
@group(0) @binding(6) var volume_sampler: sampler;

struct Ray {
    origin: vec3<f32>,
    // A unit vector.
    direction: vec3<f32>,
}

fn point_on(ray: Ray, along: f32) -> vec3<f32> {
    return ray.origin + along * ray.direction;
}

// The ray from the eye through a pixel of the scene, in the object's coordinates.
fn eye_ray(pixel: vec2<f32>) -> Ray {
    return Ray(eye_in_object(), normalize(direction_from_view(ray_through(pixel))));
}

// The reciprocal of a direction, which is finite even along an axis.
fn finite_reciprocal(direction: vec3<f32>) -> vec3<f32> {
    return 1.0 / select(direction, vec3(1e-9), abs(direction) < vec3(1e-9));
}

// How far along `ray` it has entered the slab of the box from `low` to `high` on each axis.
fn slab_entries(ray: Ray, low: vec3<f32>, high: vec3<f32>) -> vec3<f32> {
    let reciprocal = finite_reciprocal(ray.direction);
    return min((low - ray.origin) * reciprocal, (high - ray.origin) * reciprocal);
}

// How far along `ray` it has left the slab of that box on each axis.
fn slab_exits(ray: Ray, low: vec3<f32>, high: vec3<f32>) -> vec3<f32> {
    let reciprocal = finite_reciprocal(ray.direction);
    return max((low - ray.origin) * reciprocal, (high - ray.origin) * reciprocal);
}

// How far along `ray` it enters that box, and leaves it. It misses the box unless the first is the smaller.
fn span_in_box(ray: Ray, low: vec3<f32>, high: vec3<f32>) -> vec2<f32> {
    return vec2(max(max_element(slab_entries(ray, low, high)), 0.0), min_element(slab_exits(ray, low, high)));
}

fn span_in_grid(ray: Ray) -> vec2<f32> {
    return span_in_box(ray, grid.origin, grid.origin + grid_extent());
}

fn texel_at(point: vec3<f32>) -> vec4<f32> {
    return textureSampleLevel(volume, volume_sampler, (point - grid.origin) / grid_extent(), 0.0);
}

fn level_at(point: vec3<f32>) -> f32 {
    return texel_at(point).x;
}

// The means of the substance's three values in a `texel`.
fn values_of(texel: vec4<f32>) -> vec3<f32> {
    return texel.yzw / max(texel.x, 0.01);
}

// How far a ray may step from where the volume has this `level` without missing a surface.
fn safe_step(level: f32) -> f32 {
    let steps = select(STEPS, LOW_QUALITY_STEPS, IS_LOW_QUALITY);
    let near_step = mix(steps.x, steps.y, saturate(abs(level - SURFACE_LEVEL) / SURFACE_LEVEL));
    let blocks = max(max(-level, level - 1.0), 0.0);
    return (near_step + f32(BLOCK_SIDE) * blocks) * grid.longest_voxel_side;
}

// Where between two distances along a ray its `levels` there suggest that the surface is.
fn crossing_between(distances: vec2<f32>, levels: vec2<f32>) -> f32 {
    let bounded = saturate(levels);
    return mix(distances.x, distances.y, saturate((SURFACE_LEVEL - bounded.x) / (bounded.y - bounded.x)));
}

// `crossing_between` for a ray that enters the substance, made more exact by further samples.
fn refined_entry(ray: Ray, first_distances: vec2<f32>, first_levels: vec2<f32>) -> f32 {
    var distances = first_distances;
    var levels = first_levels;
    for (var pass_index = 0; pass_index < select(2, 1, IS_LOW_QUALITY); pass_index++) {
        let along = crossing_between(distances, levels);
        let level = level_at(point_on(ray, along));
        let replaced = vec2(level <= SURFACE_LEVEL, level > SURFACE_LEVEL);
        distances = select(distances, vec2(along), replaced);
        levels = select(levels, vec2(level), replaced);
    }
    return crossing_between(distances, levels);
}

// Where a ray meets the substance.
struct Entry {
    // How far along the ray, or the end of its span if it does not.
    along: f32,
    // The highest level before that, and how far along the ray it was.
    peak: f32,
    peak_along: f32,
}

// Marches `ray` over `span` until it is in the substance.
fn first_entry(ray: Ray, span: vec2<f32>) -> Entry {
    return first_entry_around(ray, span, vec2(span.y));
}

// Marches `ray` over `span` until it is in the substance, and passes over `gap` as if that were empty.
fn first_entry_around(ray: Ray, span: vec2<f32>, gap: vec2<f32>) -> Entry {
    // The distances and the levels of the last two samples. The distances are equal where a march starts.
    var distances = vec2(select(span.x, gap.y, gap.x <= span.x && gap.y > span.x));
    var levels = vec2(select(level_at(point_on(ray, distances.y)), 0.0, distances.y >= span.y));
    var entry = Entry(span.y, levels.y, distances.y);
    for (var step = 0; step < MAX_STEPS && levels.y <= SURFACE_LEVEL && distances.y < span.y; step++) {
        let limit = min(select(span.y, gap.x, distances.y < gap.x), span.y);
        let stepped = vec2(distances.y, min(distances.y + safe_step(levels.y), limit));
        distances = select(stepped, vec2(min(gap.y, span.y)), distances.y == gap.x);
        levels = vec2(levels.y, level_at(point_on(ray, distances.y)));
        if levels.y > entry.peak {
            entry.peak = levels.y;
            entry.peak_along = distances.y;
        }
    }

    if levels.y > SURFACE_LEVEL {
        entry.along = distances.y;
        if distances.x < distances.y {
            entry.along = refined_entry(ray, distances, levels);
        }
    }
    return entry;
}

// The direction in which the substance thins out at `point`, over `reach` voxels to each side. It is not normalised.
fn thinning_at(point: vec3<f32>, reach: f32) -> vec3<f32> {
    let step = vec4(reach * grid.voxel, 0.0);
    let behind = vec3(level_at(point - step.xww), level_at(point - step.wyw), level_at(point - step.wwz));
    let ahead = vec3(level_at(point + step.xww), level_at(point + step.wyw), level_at(point + step.wwz));
    return (saturate(behind) - saturate(ahead)) / (2.0 * reach);
}

// The outward normal of the surface at `point`.
fn normal_at(point: vec3<f32>, reach: f32) -> vec3<f32> {
    return normalize(thinning_at(point, reach) + vec3(0.0, 1e-6, 0.0));
}
