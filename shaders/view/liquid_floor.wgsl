// What the kernels that make the liquid's light map share.

#include "view/liquid.wgsl"
#include "view/liquid_light.wgsl"
#include "view/volume.wgsl"

// The light of one ray, in the whole numbers that `landed` counts.
const RAY_LIGHT = 1024.0;

// The members are those of `view/liquid_light.wgsl`.
struct FloorTexel {
    thickness: f32,
    height: f32,
    wetness: f32,
}

@group(0) @binding(7) var<storage, read_write> texels: array<FloorTexel>;
@group(0) @binding(8) var<storage, read_write> landed: array<atomic<u32>>;
@group(0) @binding(9) var light_map: texture_storage_2d<rgba16float, write>;

// The index of the texel at `place`, or of the nearest in the map.
fn texel_index(place: vec2<i32>) -> u32 {
    let size = vec2<i32>(textureDimensions(light_map));
    let inside = clamp(place, vec2(0), size - 1);
    return u32(inside.x + size.x * inside.y);
}
