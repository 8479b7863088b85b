// Writes each particle's position with the count interpolated there.

#include "view/crowd.wgsl"

@group(0) @binding(2) var<storage, read> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> drops: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= crowd.count {
        return;
    }
    let place = place_of(particle) - 0.5;
    var crowding = 0.0;
    for (var bits = 0u; bits < 8u; bits++) {
        let offset = vec3<f32>((vec3(bits) >> vec3(0u, 1u, 2u)) & vec3(1u));
        let weights = mix(1.0 - fract(place), fract(place), offset);
        crowding += weights.x * weights.y * weights.z * f32(counts[cell_at(place + offset)]);
    }
    drops[particle] = vec4(positions[particle].xyz, crowding);
}
