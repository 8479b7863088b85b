//! Batches of symmetric eigenproblems.

use rayon::prelude::*;

use super::selector::Call;
use super::{Computed, Eigenpairs, check_result, compute};
use crate::api::error::Error;
use crate::api::machine::Machine;
use crate::model::usage;
use crate::operations::eigh::{MAX_GPU_SIDE, eigenpairs};
use crate::select::Backend;

/// Mirrored entries may differ by this fraction of their matrix's largest, as they do after products in `f32`.
const SYMMETRY_TOLERANCE: f64 = 1e-5;
/// One core's seconds for a matrix, over its entries. Auto corrects that as it goes.
const SECONDS_PER_ENTRY: f64 = 5e-8;
/// One core's seconds to check, scale and copy an entry.
const HOST_SECONDS_PER_ENTRY: f64 = 1e-8;

/// What is wrong with the matrix numbered `index`, if anything is.
fn objection(index: usize, matrix: &[f64], side: usize) -> Option<String> {
    let describe = |row: usize, column: usize| format!("[{row}, {column}] is {}", matrix[row * side + column]);
    if let Some(entry) = matrix.iter().position(|entry| !entry.is_finite()) {
        let entry = describe(entry / side, entry % side);
        return Some(format!("in matrix {index} of matrices, {entry}, but every value must be finite"));
    }

    let tolerance = SYMMETRY_TOLERANCE * matrix.iter().fold(0.0, |largest, entry| entry.abs().max(largest));
    let differs =
        |row: usize, column: usize| (matrix[row * side + column] - matrix[column * side + row]).abs() > tolerance;
    let (row, column) = (1..side).find_map(|row| Some((row, (0..row).find(|&column| differs(row, column))?)))?;
    Some(format!(
        "matrix {index} of matrices is not symmetric: {}, but {}",
        describe(row, column),
        describe(column, row)
    ))
}

/// The eigenpairs of symmetric `matrices` of `side` by `side`, which lie one after another.
///
/// A GPU computes in `f64` if it has that, and otherwise in `f32`, with a warning.
pub fn eigh(
    machine: &Machine,
    matrices: &[f64],
    side: usize,
    backend: Option<Backend>,
) -> Result<Computed<Eigenpairs>, Error> {
    if side == 0 || !side.checked_mul(side).is_some_and(|entries| matrices.len().is_multiple_of(entries)) {
        return Err(Error::bad_input(format!("{} values are not whole matrices of side {side}", matrices.len())));
    }
    let entries = matrices.len() as f64;
    let call = Call {
        name: "eigh",
        compute_seconds: SECONDS_PER_ENTRY * entries,
        host_seconds: HOST_SECONDS_PER_ENTRY * entries,
        bytes: 2.0 * size_of_val(matrices) as f64,
        gpu_refusal: (side > MAX_GPU_SIDE).then(|| format!("it solves matrices of a side up to {MAX_GPU_SIDE}")),
        needs_f64: true,
    };
    let mut computed = compute(machine, backend, &call, |gpu, task| {
        let numbered = matrices.par_chunks(side * side).enumerate();
        if let Some(objection) = numbered.find_map_first(|(index, matrix)| objection(index, matrix, side)) {
            return Err(usage(objection));
        }
        let pairs = eigenpairs(matrices, side, gpu, task)?;
        check_result(&pairs.values, gpu)?;
        Ok(pairs)
    })?;

    if computed.backend == Backend::Gpu && !machine.gpu()?.has_f64() {
        computed.warnings.push("this GPU has no 64-bit floats, so the eigenpairs have about six digits".to_owned());
    }
    Ok(computed)
}
