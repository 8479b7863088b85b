//! What the host must know of `numerics/jacobi_batch.wgsl`, which solves a batch of symmetric eigenproblems.

use crate::gpu::Precision;

/// The largest side that is solved in workgroup memory. Larger matrices need a scratch buffer.
const MAX_WORKGROUP_SIDE: usize = 30;
/// The reference time of one matrix, over the cube of its side.
const GROUP_NANOS_PER_CUBED_SIDE: f64 = 0.06;

/// The reference time of the workgroup that solves one matrix.
pub fn group_nanos(side: usize) -> f64 {
    GROUP_NANOS_PER_CUBED_SIDE * (side as f64).powi(3)
}

/// The 32-bit words that each matrix takes in the scratch buffer.
pub fn scratch_words(side: usize, precision: Precision) -> usize {
    // The shader keeps each matrix and its eigenvectors, both padded to an even side.
    if side <= MAX_WORKGROUP_SIDE { 0 } else { 2 * side.next_multiple_of(2).pow(2) * precision.words() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;

    #[test]
    fn the_shader_keeps_as_large_a_matrix_in_workgroup_memory() {
        assert_eq!(constant("kernels/eigh.wgsl", "MAX_WORKGROUP_SIDE"), MAX_WORKGROUP_SIDE as f64);
    }
}
