//! The eigenpairs of a batch of small symmetric matrices: by faer on the CPU, and by Jacobi rotations on the GPU.
//!
//! For each matrix, the result has a high half and then a low half. The high half holds the eigenvalues in rising order
//! and then the eigenvectors, rounded to `f32`. The low half holds the rounding error of each. Together they keep 48
//! bits, in a form that is the same whether the solver used `f32` or `f64`.

use std::f64::consts::TAU;

use anyhow::Result;
use faer::{Col, Mat};
use rayon::prelude::*;

use super::picture::Picture;
use super::problem::{Axis, Dispatch, Operation, Problem, SIGNED_COLOUR_RANGE, larger_error};
use super::simulation::{COMMON_INFO, DATA, EntryCounts, KernelSimulation};
use super::validate::{Tolerances, check_against_f64};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{BoundsChecks, Gpu};
use crate::model::shared_params::{GpuPrecision, PRECISION};
use crate::model::{Choice, CostInfo, Param, Params, RunDescription, Scene, SimulationInfo, Task, ViewInfo, choice};
use crate::numerics::Threads;
use crate::numerics::eigen::symmetric_eigen;
use crate::numerics::jacobi_batch;
use crate::numerics::random::{normal, threefry};
use crate::select::{Backend, Workload, format_count};
use crate::validation::{Check, Validation};

/// The largest side that the arrays of `kernels/eigh.wgsl` have room for.
const MAX_SIDE: u64 = 50;
/// A CPU thread takes whole matrices with at least this many entries at a time.
const ENTRIES_PER_CHUNK: usize = 256;

choice! {
    /// The kind of matrices in the batch. All but the first are hard cases for a solver.
    enum MatrixKind {
        Random = "random",
        /// The identity plus a constant, so that all eigenvalues but one are equal.
        Repeated = "repeated",
        Diagonal = "diagonal",
        Zero = "zero",
    }
}

const SIDE: Param<usize> = Param::count("n", "Rows of a matrix", [1, 12, MAX_SIDE]).help("Of each matrix.");
const BATCH: Param<Option<usize>> = Param::count_or_auto("batch", "Matrices", [1, 100_000_000])
    .help("With auto, they have as many elements as the size.");
const MATRIX_KIND: Param<MatrixKind> =
    Param::choice("matrices", "Kind of matrix").help("A path through random matrices, or a hard case.").folded();

pub static EIGH: KernelSimulation = KernelSimulation {
    info: SimulationInfo {
        name: "eigh",
        params: &[SIDE.spec, BATCH.spec, DATA.spec, PRECISION.spec, MATRIX_KIND.spec],
        default_size: 57_600,
        ..COMMON_INFO
    },
    entry_counts,
    build_problem,
    shrink: |scene| scene.set(BATCH.key(), "3"),
};

/// Solves a batch of `count` matrices of `side` by `side`.
struct Eigensolver {
    side: usize,
    count: usize,
    /// The scene's parameters, which choose the precision on a GPU.
    params: Params,
}

/// The number of entries in one matrix's result: two halves, each with `side` eigenvalues and `side` eigenvectors.
fn result_stride(side: usize) -> usize {
    2 * side * (side + 1)
}

impl Eigensolver {
    fn of(scene: &Scene) -> Self {
        let side = scene.params.get(SIDE);
        let count_for_size = || (scene.size as f64 / (side * side) as f64).round().max(1.0) as usize;
        let count = scene.params.get(BATCH).unwrap_or_else(count_for_size);
        Self { side, count, params: scene.params.clone() }
    }

    fn to_matrix(&self, entries: &[f32]) -> Mat<f64> {
        Mat::from_fn(self.side, self.side, |row, column| entries[row * self.side + column].into())
    }

    /// Solves one matrix into its `result`, which becomes NaN if the solver does not converge.
    fn solve(&self, entries: &[f32], result: &mut [f32]) {
        let Ok((values, vectors)) = symmetric_eigen(self.to_matrix(entries).as_ref()) else {
            result.fill(f32::NAN);
            return;
        };
        let exact_entries = values.iter().chain(vectors.col_iter().flat_map(|column| column.iter()));
        let (high_half, low_half) = result.split_at_mut(result.len() / 2);
        for ((high, low), &exact) in high_half.iter_mut().zip(low_half).zip(exact_entries) {
            *high = exact as f32;
            *low = (exact - f64::from(*high)) as f32;
        }
    }

    /// The error of one matrix's `result`: the larger of its relative residual and its loss of orthogonality.
    /// It is infinite if the eigenvalues are out of order, or if any entry is not finite.
    fn error(&self, entries: &[f32], result: &[f32]) -> f64 {
        let side = self.side;
        let (high_half, low_half) = result.split_at(result.len() / 2);
        let full_entry = |index: usize| f64::from(high_half[index]) + f64::from(low_half[index]);
        let values = Col::from_fn(side, full_entry);
        let vectors = Mat::from_fn(side, side, |row, column| full_entry(side * (column + 1) + row));
        if !values.iter().is_sorted() || !result.iter().all(|entry| entry.is_finite()) {
            return f64::INFINITY;
        }

        let residual = self.to_matrix(entries) * &vectors - &vectors * values.as_diagonal();
        let relative_residual = residual.norm_max() / values.norm_max().max(f64::MIN_POSITIVE);
        let orthogonality_loss = (vectors.transpose() * &vectors - Mat::<f64>::identity(side, side)).norm_max();
        larger_error(relative_residual, orthogonality_loss)
    }
}

impl Operation for Eigensolver {
    fn run(&self, inputs: &[Vec<f32>], result: &mut [f32], threads: Threads, task: &Task) {
        let input_stride = self.side * self.side;
        let result_stride = result_stride(self.side);
        let matrices_per_chunk = ENTRIES_PER_CHUNK.div_ceil(input_stride);
        let input_chunks = inputs[0].chunks(matrices_per_chunk * input_stride);
        let result_chunks = result.chunks_mut(matrices_per_chunk * result_stride);

        threads.each(input_chunks.zip(result_chunks), |(matrices, results)| {
            for (matrix, result) in matrices.chunks(input_stride).zip(results.chunks_mut(result_stride)) {
                if task.is_cancelled() {
                    return;
                }
                self.solve(matrix, result);
            }
        });
    }

    fn dispatches(&self, gpu: &Gpu, inputs: &[wgpu::Buffer], result: &wgpu::Buffer) -> Result<Vec<Dispatch>> {
        let batch = gpu.upload("batch", &[self.side as u32, self.count as u32])?;
        let scratch = gpu.zeroed::<u32>("scratch", self.scratch_words(gpu));
        let binds = [Uniform(&batch), Input(&inputs[0]), Output(result), Output(&scratch)];
        // Unchecked: the number of sweeps is bounded, the side is kept within what the shader's arrays hold, and the
        // buffers are sized by the side.
        let kernel = gpu.kernel_with(BoundsChecks::Off, self.params.precision_on(gpu), "kernels/eigh.wgsl", &binds)?;
        let kernel = kernel.with_group_nanos(jacobi_batch::group_nanos(self.side));
        Ok(vec![Dispatch { kernel, workgroups: self.count }])
    }

    fn scratch_words(&self, gpu: &Gpu) -> usize {
        self.count * jacobi_batch::scratch_words(self.side, self.params.precision_on(gpu))
    }

    fn max_error(&self, inputs: &[Vec<f32>], result: &[f32]) -> f64 {
        let matrices = inputs[0].par_chunks(self.side * self.side);
        let results = result.par_chunks(result_stride(self.side));
        matrices.zip(results).map(|(matrix, result)| self.error(matrix, result)).reduce(|| 0.0, larger_error)
    }
}

fn entry_counts(scene: &Scene) -> EntryCounts {
    let Eigensolver { side, count, .. } = Eigensolver::of(scene);
    EntryCounts { inputs: (side * side) as f64 * count as f64, result: result_stride(side) as f64 * count as f64 }
}

/// A batch of `count` symmetric matrices of one `kind`, stored by rows.
///
/// The random ones are `cos(angle) A + sin(angle) B` for two fixed random matrices, with the angle going once round the
/// circle. So their eigenvalues draw smooth curves that never cross.
fn input_matrices(kind: MatrixKind, seed: u32, side: usize, count: usize) -> Vec<f32> {
    /// The standard deviation of a random entry, times the square root of the side.
    const RANDOM_SCALE: f64 = 0.85;
    let symmetric_normal_pair = |index: usize| {
        let row = index / side;
        let column = index % side;
        normal(threefry([seed, 0], [row.min(column) as u32, row.max(column) as u32]))
    };
    let fixed_entries: Vec<[f64; 2]> = (0..side * side).map(symmetric_normal_pair).collect();

    let mut matrices = vec![0.0; count * side * side];
    matrices.par_chunks_mut(side * side).enumerate().for_each(|(matrix, entries)| {
        let (sine, cosine) = libm::sincos(TAU * (matrix as f64 + 0.5) / count as f64);
        for (index, (entry, [a, b])) in entries.iter_mut().zip(&fixed_entries).enumerate() {
            let random = RANDOM_SCALE * (cosine * a + sine * b) / (side as f64).sqrt();
            let is_on_diagonal = index / side == index % side;
            let value = match kind {
                MatrixKind::Random => random,
                MatrixKind::Repeated => sine / side as f64 + f64::from(is_on_diagonal),
                MatrixKind::Diagonal if is_on_diagonal => random,
                MatrixKind::Diagonal | MatrixKind::Zero => 0.0,
            };
            *entry = value as f32;
        }
    });
    matrices
}

fn build_problem(scene: &Scene) -> Problem {
    let solver = Eigensolver::of(scene);
    let Eigensolver { side, count, .. } = solver;
    let kind = scene.params.get(MATRIX_KIND);
    let stride = result_stride(side);
    let size = count * side * side;

    Problem {
        operation: Box::new(solver),
        inputs: vec![input_matrices(kind, scene.seed, side, count)],
        result_length: count * stride,
        axes: vec![
            Axis { name: "matrix", length: count, stride },
            Axis { name: "eigenvalue", length: side, stride: 1 },
        ],
        picture: Picture::ribbons(side, count, |eigenvalue, matrix| matrix * stride + eigenvalue),
        colour_range: SIGNED_COLOUR_RANGE,
        workload: Workload::Batch { problems: count as u64, items: size as u64 },
        description: RunDescription {
            size,
            cost: CostInfo {
                variant: format!("of {side}, {}, {kind}", scene.params.get(PRECISION)),
                throughput: Some((count as f64, "matrices_per_s")),
                ..CostInfo::default()
            },
            view: ViewInfo {
                finding: Some(format!(
                    "The eigenvalues of {} matrices of {side} by {side}, from left to right.",
                    format_count(count as u64)
                )),
                ..ViewInfo::default()
            },
            ..RunDescription::default()
        },
    }
}

/// Checks every kind of matrix in both precisions, at odd and even sides on either side of what fits in workgroup memory.
pub(super) fn validate(validation: &Validation) -> Result<Vec<Check>> {
    const F64_TOLERANCE: f64 = 1e-12;
    const F32_TOLERANCE: f64 = 1e-5;
    let check_precision = |name: &str, precision: GpuPrecision, gpu_tolerance: f64| {
        let mut settings = Vec::new();
        for kind in MatrixKind::VARIANTS {
            for side in [1, 2, 13, 30, 31, 50] {
                settings.push(format!("n={side} batch=3 matrices={kind} precision={precision}"));
            }
        }
        check_against_f64(validation, &EIGH, name, &settings, Tolerances { cpu: F64_TOLERANCE, gpu: gpu_tolerance })
    };

    let best_tolerance = if validation.gpu.is_some_and(|gpu| gpu.has_f64()) { F64_TOLERANCE } else { F32_TOLERANCE };
    let mut checks = check_precision("residual and orthogonality", GpuPrecision::Best, best_tolerance)?;
    // The CPU always uses f64, so only the GPU's check in f32 says anything new.
    let f32_checks = check_precision("the same in f32", GpuPrecision::F32, F32_TOLERANCE)?;
    checks.extend(f32_checks.into_iter().filter(|check| check.backend == Backend::Gpu));
    Ok(checks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;
    use crate::sims::kernels::validate::assert_passes_on_every_backend;

    #[test]
    fn the_shader_has_room_for_what_the_host_sends() {
        assert_eq!(constant("kernels/eigh.wgsl", "MAX_JACOBI_PAIRS"), MAX_SIDE as f64 / 2.0);
    }

    #[test]
    fn eigenpairs_agree_with_f64_on_every_backend() {
        assert_passes_on_every_backend(validate);
    }
}
