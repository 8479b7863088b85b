// Finds a particle's neighbours in the grid of anchors. `sims/water/anchors.rs` says what those are.
//
// The including file defines `search_run`, which is called for each run of sorted slots that may hold neighbours.
// It also defines `anchored_piston`, which gives the x that the piston had when the anchors were set.
// A neighbour's entry is its index, and above that the mirror in which the particle sees it.
//
// This runs without bounds checks, so every loop must stay bounded by the grid or by `MAX_RUN_LENGTH`, and every index
// in range, even for NaN.

#include "water/sorting.wgsl"
#include "water/walls.wgsl"

const MIRROR_SHIFT = 29u;
const INDEX_BITS = (1u << MIRROR_SHIFT) - 1u;
// A run of cells holds about 20 particles. The cap only bounds the time that collapsed or NaN water can take.
const MAX_RUN_LENGTH = 2048u;

// The start of each of the water's cells, then of the boundary particles' cells, and then the boundary particles'
// indices in order of cell.
@group(0) @binding(3) var<storage, read> cell_starts: array<u32>;
@group(0) @binding(4) var<storage, read> anchors: array<vec4<f32>>;

// The index of the particle in a slot of the sorted order.
fn particle_in(slot: u32, view: u32) -> u32 {
    if (view & 1u) != 0u {
        return cell_starts[arrays.first_boundary_member + slot - cell_starts[constants.grid.cell_count]];
    }
    return slot;
}

// 1 if the particle in `slot` is anchored within reach of `centre`, and otherwise 0.
fn is_near(centre: vec3<f32>, slot: u32, view: u32) -> u32 {
    let offset = centre - anchors[particle_in(slot, view)].xyz;
    return u32(dot(offset, offset) < constants.grid.radius * constants.grid.radius);
}

// What a particle sees is searched one view at a time. The lowest bit of a view says whether it is of the boundary
// particles or of the water, and the rest are its mirror. View 0 is of the water itself, and the others are walls.
//
// This gives the view that follows `view` for `particle`, or 0 after the last. A boundary particle sees only water.
fn next_view(particle: u32, view: u32) -> u32 {
    let anchor = anchors[particle].xyz;
    let to_walls = abs(anchor - nearer_walls(anchor, anchored_piston()));
    let bits = select(vec3(0u), AXIS_BITS, to_walls < vec3(constants.grid.radius));
    let sees_boundary = constants.boundary_count > 0u && !is_boundary_particle(particle);
    let allowed = ((bits.x | bits.y | bits.z) << 1u) | u32(sees_boundary);
    return (view - allowed) & allowed;
}

fn entry_of(slot: u32, view: u32) -> u32 {
    return particle_in(slot, view) | ((view >> 1u) << MIRROR_SHIFT);
}

fn search_view(particle: u32, view: u32) {
    let anchor = anchors[particle].xyz;
    let centre = reflect_position(anchor, nearer_walls(anchor, anchored_piston()), view >> 1u);
    let grid = constants.grid;
    let first = cell_coordinates(grid, centre - grid.radius);
    let last = cell_coordinates(grid, centre + grid.radius);
    for (var y = first.y; y <= last.y; y++) {
        for (var z = first.z; z <= last.z; z++) {
            let cells = (view & 1u) * arrays.first_boundary_cell + run_near(grid, centre, y, z);
            let start = cell_starts[cells.x];
            search_run(centre, start, min(cell_starts[cells.y], start + MAX_RUN_LENGTH), view);
        }
    }
}
