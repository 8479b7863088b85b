// Writes the liquid's light map. It is blurred over three by three texels, since each has had only about one ray.

#include "common/dispatch.wgsl"
#include "view/liquid_floor.wgsl"

// The brightest that a caustic may be, over plain sunlight.
const MAX_FOCUS = 4.0;
// Caustics beside the tank have this fraction of their contrast, so that they draw no eye from those in it.
const OUTSIDE_CONTRAST = 0.25;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let size = textureDimensions(light_map);
    let index = item_index(thread);
    if index >= size.x * size.y {
        return;
    }

    let place = vec2<i32>(vec2(index % size.x, index / size.x));
    var mean = vec4(0.0);
    for (var tap = 0; tap < 9; tap++) {
        let offset = vec2(tap % 3, tap / 3) - 1;
        let weights = 0.5 - 0.25 * abs(vec2<f32>(offset));
        let other = texel_index(place + offset);
        let light = f32(atomicLoad(&landed[other])) / RAY_LIGHT;
        let texel = texels[other];
        mean += weights.x * weights.y * vec4(light, texel.thickness, texel.wetness, texel.height);
    }
    let from_centre = ((vec2<f32>(place) + 0.5) / vec2<f32>(size) - 0.5) * light_map_extent();
    let contrast = select(OUTSIDE_CONTRAST, 1.0, all(abs(from_centre) < 0.5 * bounds_size().xz));
    textureStore(light_map, place, vec4(contrast * (min(mean.r, MAX_FOCUS) - 1.0), mean.gba));
}
