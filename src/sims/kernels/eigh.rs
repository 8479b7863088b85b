//! The eigenpairs of a batch of small symmetric matrices: by faer on the CPU, and by Jacobi rotations on the GPU.
//!
//! For each matrix the result has its eigenvalues in rising order and then its eigenvectors, rounded to `f32`; and then
//! what rounding took from each. That holds 48 bits, in one form for both precisions.

use anyhow::Result;
use faer::Mat;
use rayon::prelude::*;

use super::bench::{Axis, Problem};
use super::picture::Picture;
use super::{DATA, KERNEL, KernelScene, Operation, validate, worst};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{BoundsChecks, Gpu, Kernel};
use crate::model::{Outline, PRECISION, ParamKind, ParamSpec, Params, Place, Scene, SimulationInfo, Task, Value};
use crate::numerics::Threads;
use crate::numerics::eigen::symmetric_eigen;
use crate::numerics::random::{normal, threefry};
use crate::select::{Workload, grouped};

/// `kernels/eigh.wgsl` has room for these.
const LARGEST_SIDE: u64 = 50;
const LARGEST_NEAR_SIDE: usize = 30;
const ENTRIES_PER_CHUNK: usize = 256;

const N: ParamSpec = ParamSpec::rebuilding(
    "n",
    "Side",
    ParamKind::Count { min: 1, max: LARGEST_SIDE },
    Value::Count(12),
    "Of each matrix.",
);
const BATCH: ParamSpec = ParamSpec::rebuilding(
    "batch",
    "Matrices",
    ParamKind::CountOrAuto { min: 1, max: 100_000_000 },
    Value::Auto,
    "With auto, they have as many elements as the size.",
);
const MATRICES: ParamSpec = ParamSpec {
    place: Place::Folded,
    ..ParamSpec::choice(
        "matrices",
        "Kind",
        &["random", "repeated", "diagonal", "zero"],
        "A path through random matrices, or a hard case.",
    )
};

pub static EIGH: KernelScene = KernelScene {
    info: SimulationInfo {
        name: "eigh",
        params: &[N, BATCH, DATA, PRECISION, MATRICES],
        default_size: 57_600,
        cases: &[validate::EIGH],
        ..KERNEL
    },
    words: |scene| {
        let Solver { side, count, .. } = Solver::of(scene);
        [side * side, result_length(side)].map(|words| words as f64 * count as f64)
    },
    problem,
    shrink: |scene| scene.set(BATCH.key, "3"),
};

struct Solver {
    side: usize,
    count: usize,
    params: Params,
}

fn result_length(side: usize) -> usize {
    2 * side * (side + 1)
}

impl Solver {
    fn of(scene: &Scene) -> Self {
        let side = scene.params.number(&N);
        let count = scene.params.chosen(&BATCH).unwrap_or_else(|| (scene.size as f64 / (side * side)).round().max(1.0));
        Self { side: side as usize, count: count as usize, params: scene.params.clone() }
    }

    fn matrix(&self, entries: &[f32]) -> Mat<f64> {
        Mat::from_fn(self.side, self.side, |row, column| entries[row * self.side + column].into())
    }

    fn solve(&self, entries: &[f32], result: &mut [f32]) {
        let Ok((values, vectors)) = symmetric_eigen(self.matrix(entries).as_ref()) else {
            return result.fill(f32::NAN);
        };
        let (rounded, rest) = result.split_at_mut(result.len() / 2);
        for ((rounded, rest), &value) in
            rounded.iter_mut().zip(rest).zip(values.iter().chain(vectors.col_iter().flat_map(|column| column.iter())))
        {
            (*rounded, *rest) = (value as f32, (value - f64::from(value as f32)) as f32);
        }
    }

    /// The larger of the residual and the loss of orthogonality; infinite if the eigenvalues are out of order.
    fn error(&self, entries: &[f32], result: &[f32]) -> f64 {
        let (side, value) =
            (self.side, |index: usize| f64::from(result[index]) + f64::from(result[result.len() / 2 + index]));
        let (values, vectors) =
            (faer::Col::from_fn(side, value), Mat::from_fn(side, side, |row, column| value(side * (column + 1) + row)));
        let residual = (self.matrix(entries) * &vectors - &vectors * values.as_diagonal()).norm_max()
            / values.norm_max().max(f64::MIN_POSITIVE);
        let skew = (vectors.transpose() * &vectors - Mat::<f64>::identity(side, side)).norm_max();
        if values.iter().is_sorted() && result.iter().all(|word| word.is_finite()) {
            worst(residual, skew)
        } else {
            f64::INFINITY
        }
    }
}

impl Operation for Solver {
    fn run(&self, inputs: &[Vec<f32>], result: &mut [f32], threads: Threads, task: &Task) {
        let (entries, length) = (self.side * self.side, result_length(self.side));
        let per_chunk = ENTRIES_PER_CHUNK.div_ceil(entries);
        threads.each(
            inputs[0].chunks(per_chunk * entries).zip(result.chunks_mut(per_chunk * length)),
            |(matrices, results)| {
                let pairs = matrices.chunks(entries).zip(results.chunks_mut(length));
                pairs.take_while(|_| !task.is_cancelled()).for_each(|(matrix, result)| self.solve(matrix, result));
            },
        );
    }

    fn passes(&self, gpu: &Gpu, inputs: &[wgpu::Buffer], result: &wgpu::Buffer) -> Result<Vec<(Kernel, usize)>> {
        let (counts, spill) = (
            gpu.upload("counts", &[self.side as u32, self.count as u32])?,
            gpu.zeroed::<u32>("spill", self.scratch_length(gpu)),
        );
        let binds = [Uniform(&counts), Input(&inputs[0]), Output(result), Output(&spill)];
        // Unchecked: the number of sweeps is bounded, the side is kept within what the shader's arrays hold, and the
        // buffers are sized by the side.
        let kernel = gpu.kernel_with(BoundsChecks::Off, self.params.precision_on(gpu), "kernels/eigh.wgsl", &binds)?;
        Ok(vec![(kernel, self.count)])
    }

    fn scratch_length(&self, gpu: &Gpu) -> usize {
        let words_each = self.params.precision_on(gpu).words();
        if self.side > LARGEST_NEAR_SIDE {
            words_each * 2 * self.count * self.side.next_multiple_of(2).pow(2)
        } else {
            0
        }
    }

    fn largest_error(&self, inputs: &[Vec<f32>], result: &[f32]) -> f64 {
        let pairs = inputs[0].par_chunks(self.side * self.side).zip(result.par_chunks(result_length(self.side)));
        pairs.map(|(matrix, result)| self.error(matrix, result)).reduce(|| 0.0, worst)
    }
}

/// The random matrices turn from one to another and back, so that their eigenvalues draw curves that never cross.
fn problem(scene: &Scene) -> Problem {
    const SPREAD: f64 = 0.85;
    let (solver, kind) = (Solver::of(scene), scene.params.get(&MATRICES).to_string());
    let Solver { side, count, .. } = solver;
    let end = |index: usize| {
        normal(threefry(
            [scene.seed, 0],
            [(index / side).min(index % side) as u32, (index / side).max(index % side) as u32],
        ))
    };
    let ends: Vec<[f64; 2]> = (0..side * side).map(end).collect();
    let mut matrices = vec![0.0; count * side * side];
    matrices.par_chunks_mut(side * side).enumerate().for_each(|(matrix, entries)| {
        let (sine, cosine) = libm::sincos(std::f64::consts::TAU * (matrix as f64 + 0.5) / count as f64);
        for (index, (entry, [first, second])) in entries.iter_mut().zip(&ends).enumerate() {
            let (random, is_diagonal) =
                (SPREAD * (cosine * first + sine * second) / (side as f64).sqrt(), index / side == index % side);
            *entry = match kind.as_str() {
                "random" => random,
                "repeated" => sine / side as f64 + f64::from(is_diagonal),
                "diagonal" if is_diagonal => random,
                _ => 0.0,
            } as f32;
        }
    });
    Problem {
        operation: Box::new(solver),
        inputs: vec![matrices],
        result_length: count * result_length(side),
        axes: vec![
            Axis { name: "matrix", length: count, stride: result_length(side) },
            Axis { name: "eigenvalue", length: side, stride: 1 },
        ],
        picture: Picture::ribbons(side, count, |value, matrix| matrix * result_length(side) + value),
        range: [-1.6, 1.6],
        workload: Workload::Batch { problems: count as u64, items: (count * side * side) as u64 },
        outline: Outline {
            size: count * side * side,
            variant: format!("of {side}, {}, {kind}", scene.params.get(&PRECISION)),
            throughput: Some((count as f64, "matrices_per_s")),
            finding: Some(format!(
                "The eigenvalues of {} matrices of {side} by {side}, from left to right.",
                grouped(count as u64)
            )),
            ..Outline::default()
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;

    #[test]
    fn the_shader_has_room_for_what_the_host_sends() {
        let found = ["MOST_PAIRS", "LARGEST_NEAR_SIDE"].map(|name| constant("kernels/eigh.wgsl", name));
        assert_eq!(found, [LARGEST_SIDE as f64 / 2.0, LARGEST_NEAR_SIDE as f64]);
    }
}
