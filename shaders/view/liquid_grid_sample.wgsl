// Writes each particle's position together with the grid's count, interpolated trilinearly at that position.

#include "view/liquid_grid.wgsl"

@group(0) @binding(2) var<storage, read> counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> particles: array<vec4<f32>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let particle = item_index(thread);
    if particle >= grid.particle_count {
        return;
    }

    let position = grid_position(particle) - 0.5;
    var local_count = 0.0;
    for (var corner = 0u; corner < 8u; corner++) {
        let offset = vec3<f32>((vec3(corner) >> vec3(0u, 1u, 2u)) & vec3(1u));
        let weights = mix(1.0 - fract(position), fract(position), offset);
        local_count += weights.x * weights.y * weights.z * f32(counts[cell_index(position + offset)]);
    }
    particles[particle] = vec4(positions[particle].xyz, local_count);
}
