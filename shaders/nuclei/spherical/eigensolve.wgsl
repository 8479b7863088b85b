// Diagonalises each Hamiltonian in workgroup memory, with a workgroup for each.

#include "nuclei/spherical/pass.wgsl"
#include "nuclei/warm_start.wgsl"

const JACOBI_THREADS = 64u;
const MAX_JACOBI_PAIRS = BASIS_SIZE / 2u;
const ENTRIES = BASIS_SIZE * BASIS_SIZE;

struct JacobiMatrices {
    side: u32,
}

@group(0) @binding(4) var<storage, read> matrices: array<real>;
@group(0) @binding(5) var<storage, read_write> levels: array<real>;
@group(0) @binding(6) var<storage, read_write> vectors: array<real>;

var<workgroup> scratch: array<real, 3u * ENTRIES>;

fn entry(squares: JacobiMatrices, row: u32, column: u32) -> real {
    return scratch[row * BASIS_SIZE + column];
}

fn set_entry(squares: JacobiMatrices, row: u32, column: u32, value: real) {
    scratch[row * BASIS_SIZE + column] = value;
}

fn synchronise(squares: JacobiMatrices) {
    workgroupBarrier();
}

@compute @workgroup_size(JACOBI_THREADS)
fn main(thread: Thread) {
    let matrix = range.first * MATRICES_PER_NUCLEUS + group_index(thread);
    if workgroup_uniform(thread.lane, is_active(matrix / MATRICES_PER_NUCLEUS)) {
        let problem = Eigenproblem(BASIS_SIZE, matrix * BASIS_SIZE, matrix * ENTRIES);
        solve_from_last_vectors(JacobiMatrices(BASIS_SIZE), problem, false, thread.lane);
    }
}
