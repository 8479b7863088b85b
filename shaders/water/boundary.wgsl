// Extrapolates the boundary pressure: gives each of the obstacles' boundary particles the compression that the water
// round it implies there. They are too few to fill a large device, so several threads divide up the rows of
// cells round each one.

#include "water/pass.wgsl"

const THREADS_PER_BOUNDARY_PARTICLE = 16u;

@group(0) @binding(2) var<storage, read> cell_starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> positions: array<vec4<f32>>;

var<workgroup> thread_sums: array<vec2<f32>, GROUP_SIZE>;

// One thread's part of the weights and weighted compressions of the water round `position`. `sub_lane` is the thread's
// index among those that work for this boundary particle.
fn partial_sums(sub_lane: u32, position: vec3<f32>) -> vec2<f32> {
    let grid = constants.grid;
    let first = cell_coordinates(grid, position - grid.radius);
    let span = cell_coordinates(grid, position + grid.radius) - first + 1u;
    var sums = vec2(0.0);
    for (var row = sub_lane; row < span.y * span.z; row += THREADS_PER_BOUNDARY_PARTICLE) {
        let cells = run_near(grid, position, first.y + row / span.z, first.z + row % span.z);
        let end = min(cell_starts[cells.y], cell_starts[cells.x] + MAX_RUN_LENGTH);
        for (var index = cell_starts[cells.x]; index < end; index++) {
            let other = positions[index];
            sums += weighted_compression(other, position - other.xyz);
        }
    }
    return sums;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let boundary_particle = item_index(thread) / THREADS_PER_BOUNDARY_PARTICLE;
    let sub_lane = thread.lane % THREADS_PER_BOUNDARY_PARTICLE;
    let own = constants.particle_count + boundary_particle;
    let has_work = boundary_particle < constants.boundary_count && clock.running != 0u;
    if has_work {
        thread_sums[thread.lane] = partial_sums(sub_lane, positions[own].xyz);
    }
    workgroupBarrier();

    if has_work && sub_lane == 0u {
        var sums = vec2(0.0);
        for (var lane = thread.lane; lane < thread.lane + THREADS_PER_BOUNDARY_PARTICLE; lane++) {
            sums += thread_sums[lane];
        }
        positions[own].w = select(0.0, sums.y / sums.x, sums.x > 0.0);
    }
}
