//! The eigenpairs of a batch of symmetric matrices: by QR on the CPU, and by Jacobi rotations on the GPU.
//!
//! Each matrix is first scaled by a power of two, so that no square overflows or underflows.

use anyhow::Result;
use rayon::prelude::*;

use super::{chunk_items, max_magnitude, unit_near};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{BoundsChecks, Gpu, Read};
use crate::model::Task;
use crate::numerics::jacobi_batch;
use crate::numerics::small_eigen::{diagonalise, set_column};

/// The largest side that `operations/eigh.wgsl` has room for.
pub const MAX_GPU_SIDE: usize = 96;
/// A CPU thread takes whole matrices with at least this many entries at a time.
const ENTRIES_PER_CHUNK: usize = 4096;
/// However small its matrix, a workgroup takes about this long on the reference GPU.
const MIN_GROUP_NANOS: f64 = 20.0;

/// The eigenpairs of a batch of matrices.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Eigenpairs {
    /// Each matrix's eigenvalues, in rising order.
    pub values: Vec<f64>,
    /// For each matrix, a matrix by rows whose columns are the eigenvectors, of length 1.
    pub vectors: Vec<f64>,
}

/// Writes `matrix` over its unit to `scaled`, with its lower triangle mirrored, and returns that unit.
fn scale_into(scaled: &mut [f64], matrix: &[f64], side: usize) -> f64 {
    let unit = unit_near(max_magnitude(matrix));
    let factor = unit.recip();
    for row in 0..side {
        for column in 0..=row {
            let entry = matrix[row * side + column] * factor;
            scaled[row * side + column] = entry;
            scaled[column * side + row] = entry;
        }
    }
    unit
}

/// Replaces scaled matrices by their eigenvectors, in one dispatch.
fn solve_on_gpu(gpu: &Gpu, side: usize, matrices: &mut [f64], values: &mut [f64]) -> Result<()> {
    let precision = gpu.best_precision();
    let count = values.len() / side;
    let result_words = count * side * (side + 1) * precision.words();
    let (kernel, result) = gpu.with_error_scopes(|| {
        let batch = gpu.upload("batch", &[side as u32, count as u32])?;
        let input = gpu.upload("matrices", &precision.encode(matrices))?;
        let result = gpu.zeroed::<u32>("eigenpairs", result_words);
        let scratch = gpu.zeroed::<u32>("scratch", count * jacobi_batch::scratch_words(side, precision));
        let binds = [Uniform(&batch), Input(&input), Output(&result), Output(&scratch)];
        // Unchecked: the number of sweeps is bounded, the side is within what the shader's arrays hold, and the buffers
        // are sized by the side.
        Ok((gpu.kernel_with(BoundsChecks::Off, precision, "operations/eigh.wgsl", &binds)?, result))
    })?;
    if count == 0 {
        return Ok(());
    }

    let mut work = gpu.work_on_worker("eigh");
    work.groups(&kernel.with_group_nanos(jacobi_batch::group_nanos(side)), count);
    let words = work.submit_and_read([Read::of::<u32>(&result, result_words)], |[words]| words).wait_on_worker()?;
    let found: Vec<f64> = precision.decode(&words);
    let outputs = values.chunks_mut(side).zip(matrices.chunks_mut(side * side));
    for ((values, vectors), found) in outputs.zip(found.chunks(side * (side + 1))) {
        values.copy_from_slice(&found[..side]);
        for (index, vector) in found[side..].chunks(side).enumerate() {
            set_column(vectors, side, index, vector);
        }
    }
    Ok(())
}

/// The eigenpairs of `matrices`, which lie one after another, each by rows. Only their lower triangles are read.
pub fn eigenpairs(matrices: &[f64], side: usize, gpu: Option<&Gpu>, task: &Task) -> Result<Eigenpairs> {
    task.begin("Solving")?;
    let entries = side * side;
    let chunk_matrices = match gpu {
        Some(gpu) => {
            // The shader is compiled here, rather than by every thread at once.
            solve_on_gpu(gpu, side, &mut [], &mut [])?;
            chunk_items(gpu, (entries + side) * size_of::<f64>(), jacobi_batch::group_nanos(side) + MIN_GROUP_NANOS)
        }
        None => ENTRIES_PER_CHUNK.div_ceil(entries),
    };

    let mut pairs = Eigenpairs { values: vec![0.0; matrices.len() / side], vectors: vec![0.0; matrices.len()] };
    let outputs =
        pairs.values.par_chunks_mut(chunk_matrices * side).zip(pairs.vectors.par_chunks_mut(chunk_matrices * entries));
    let counter = task.counter(outputs.len());
    outputs.zip(matrices.par_chunks(chunk_matrices * entries)).try_for_each(|((values, vectors), matrices)| {
        let scale = |(scaled, matrix)| scale_into(scaled, matrix, side);
        let units: Vec<f64> = vectors.chunks_mut(entries).zip(matrices.chunks(entries)).map(scale).collect();
        match gpu {
            Some(gpu) => solve_on_gpu(gpu, side, vectors, values)?,
            None => {
                for (matrix, values) in vectors.chunks_mut(entries).zip(values.chunks_mut(side)) {
                    diagonalise(matrix, values)?;
                }
            }
        }
        for (values, unit) in values.chunks_mut(side).zip(units) {
            values.iter_mut().for_each(|value| *value *= unit);
        }
        anyhow::Ok(counter.count_one()?)
    })?;
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;

    #[test]
    fn the_shader_has_room_for_the_largest_side() {
        assert_eq!(constant("operations/eigh.wgsl", "MAX_JACOBI_PAIRS"), MAX_GPU_SIDE as f64 / 2.0);
    }
}
