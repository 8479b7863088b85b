// Gives each of the obstacles' fixed particles the compression that the water round it would have at its place.
// They are too few to fill a large device, so a team shares out the rows of cells round each.
// Trusted: its loops and indices are those of `water/neighbours.wgsl`.

#include "water/pass.wgsl"

const TEAM_SIZE = 16u;

@group(0) @binding(2) var<storage, read> starts: array<u32>;
@group(0) @binding(3) var<storage, read_write> places: array<vec4<f32>>;

var<workgroup> shares: array<vec2<f32>, GROUP_SIZE>;

fn share_of(member: u32, position: vec3<f32>) -> vec2<f32> {
    let grid = constants.grid;
    let first = cell_coordinates(grid, position - grid.radius);
    let counts = cell_coordinates(grid, position + grid.radius) - first + 1u;
    var sums = vec2(0.0);
    for (var row = member; row < counts.y * counts.z; row += TEAM_SIZE) {
        let cells = run_near(grid, position, first.y + row / counts.z, first.z + row % counts.z);
        let end = min(starts[cells.y], starts[cells.x] + LONGEST_RUN);
        for (var index = starts[cells.x]; index < end; index++) {
            let other = places[index];
            sums += weighted_compression(other, position - other.xyz);
        }
    }
    return sums;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let fixed = item_index(thread) / TEAM_SIZE;
    let member = thread.lane % TEAM_SIZE;
    let own = constants.count + fixed;
    let has_work = fixed < constants.fixed_count && clock.running != 0u;
    if has_work {
        shares[thread.lane] = share_of(member, places[own].xyz);
    }
    workgroupBarrier();
    if has_work && member == 0u {
        var sums = vec2(0.0);
        for (var lane = thread.lane; lane < thread.lane + TEAM_SIZE; lane++) {
            sums += shares[lane];
        }
        places[own].w = select(0.0, sums.y / sums.x, sums.x > 0.0);
    }
}
