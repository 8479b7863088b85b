// Traces the sun's ray towards each texel of the floor through the liquid, and adds its light where it then lands.
// It also wets the texel if the liquid lies on it, and otherwise dries it.

#include "common/dispatch.wgsl"
#include "view/liquid_floor.wgsl"
#include "view/liquid_ripples.wgsl"

// How far a ray is moved for each unit of depth and of slope. Real water moves it by 0.25, which would not bring light
// to a focus in a tank.
const BENDING = 0.9;
// A ray is bent as if the water were at least this deep, and at most that, in `grain`s.
const BENDING_DEPTHS = vec2(7.0, 13.0);
// The floor dries by a factor of e in this many `time_scale`s.
const DRYING_TIME = 9.0;

// The length of `ray` that is in the liquid, over `span`.
fn thickness_over(ray: Ray, span: vec2<f32>) -> f32 {
    const SAMPLES = 8;
    let step = (span.y - span.x) / f32(SAMPLES);
    var thickness = 0.0;
    for (var index = 0; index < SAMPLES; index++) {
        thickness += step * saturate(level_at(point_on(ray, span.x + (f32(index) + 0.5) * step)));
    }
    return thickness;
}

// Adds a ray's light to the four texels round `place`.
fn land_at(place: vec2<f32>) {
    let first = vec2<i32>(floor(place));
    for (var corner = 0; corner < 4; corner++) {
        let offset = vec2(corner & 1, corner >> 1u);
        let weights = 1.0 - abs(place - vec2<f32>(first + offset));
        atomicAdd(&landed[texel_index(first + offset)], u32(RAY_LIGHT * weights.x * weights.y + 0.5));
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let size = textureDimensions(light_map);
    let index = item_index(thread);
    if index >= size.x * size.y {
        return;
    }
    var place = vec2<f32>(vec2(index % size.x, index / size.x));
    let texel_sides = light_map_extent() / vec2<f32>(size);
    let from_centre = (place + 0.5) * texel_sides - 0.5 * light_map_extent();
    let ground = vec3(bounds_centre().x + from_centre.x, view.bounds_min.y, bounds_centre().z + from_centre.y);

    let is_in_tank = all(abs(from_centre) < 0.5 * bounds_size().xz + texel_sides);
    let covered = select(0.0, smoothstep(0.03, 0.3, level_at(ground)), is_in_tank);
    let kept = select(exp(-liquid.time_step / (DRYING_TIME * liquid.time_scale)), 0.0, liquid.is_fresh != 0u);
    var texel = FloorTexel(0.0, 0.0, max(covered, kept * texels[index].wetness));

    let sun = sun_in_frame();
    let ray = Ray(ground + sun * bounds_size().y / sun.y, -sun);
    let span = span_in_grid(ray);
    if span.x < span.y {
        let along = first_entry(ray, span).along;
        if along < span.y {
            let point = point_on(ray, along);
            let thickness = thickness_over(ray, vec2(along, span.y));
            texel.thickness = thickness / absorption_length();
            texel.height = (point.y - view.bounds_min.y) / bounds_size().y;
            // A ray that comes in through the flat glass is not focused.
            if along > span.x {
                let depth = clamp(thickness, BENDING_DEPTHS.x * grain(), BENDING_DEPTHS.y * grain());
                place -= BENDING * depth * rippled_normal(point).xz / texel_sides;
            }
        }
    }
    texels[index] = texel;
    land_at(place);
}
