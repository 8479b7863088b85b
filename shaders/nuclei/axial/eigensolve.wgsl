// Diagonalises each Hamiltonian in a scratch buffer, with a workgroup for each.

#include "nuclei/axial/pass.wgsl"
#include "nuclei/warm_start.wgsl"

const JACOBI_THREADS = 256u;
// Half of the largest side, which 20 shells have.
const MAX_JACOBI_PAIRS = 61u;

struct JacobiMatrices {
    side: u32,
    // The index in `scratch` at which the squares start.
    offset: u32,
}

@group(0) @binding(6) var<storage, read> indices: array<vec4<u32>>;
@group(0) @binding(7) var<storage, read> matrices: array<real>;
@group(0) @binding(8) var<storage, read_write> levels: array<real>;
@group(0) @binding(9) var<storage, read_write> vectors: array<real>;
@group(0) @binding(10) var<storage, read_write> scratch: array<real>;

fn entry(squares: JacobiMatrices, row: u32, column: u32) -> real {
    return scratch[squares.offset + row * squares.side + column];
}

fn set_entry(squares: JacobiMatrices, row: u32, column: u32, value: real) {
    scratch[squares.offset + row * squares.side + column] = value;
}

fn synchronise(squares: JacobiMatrices) {
    workgroupBarrier();
    storageBarrier();
}

// The built-ins are separate arguments, since a `Thread`, which holds the lane, would not be uniform at the barriers.
@compute @workgroup_size(JACOBI_THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let slot_species = range.first * SPECIES_COUNT + unfold(group) / sizes.blocks;
    let slot = slot_species / SPECIES_COUNT;
    if !workgroup_uniform(lane, is_active(slot)) {
        return;
    }
    let block = block_of(indices[unfold(group) % sizes.blocks]);
    let squares = JacobiMatrices(block.side + block.side % 2u, slot_species * sizes.scratch + block.first_scratch);
    let first_level = slot_species * sizes.levels + block.first_level;
    let problem = Eigenproblem(block.side, first_level, slot_species * sizes.entries + block.first_entry);
    solve_from_last_vectors(squares, problem, outcomes[solve_in(slot)].base.iterations == 0.0, lane);
}
