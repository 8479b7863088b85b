//! One large product of square matrices, or a batch of them. `numerics/product.rs` does the multiplying.

use std::f64::consts::TAU;

use anyhow::Result;
use rayon::prelude::*;

use super::picture::Picture;
use super::problem::{Axis, Dispatch, Operation, Problem, SIGNED_COLOUR_RANGE, larger_error};
use super::simulation::{COMMON_INFO, DATA, EntryCounts, KernelSimulation};
use super::validate::{Tolerances, check_against_f64};
use crate::gpu::Gpu;
use crate::model::{CostInfo, Param, RunDescription, Scene, SimulationInfo, Task, ViewInfo};
use crate::numerics::Threads;
use crate::numerics::product::{BLOCK_SIDE, ProductShape};
use crate::numerics::random::{below, normal, threefry, unit};
use crate::select::{Workload, format_count};
use crate::validation::{Check, Validation};

const SIDE: Param<Option<usize>> = Param::count_or_auto("n", "Rows of a matrix", [1, 32_768])
    .help("With auto, the results have as many elements as the size.");
const BATCH: Param<usize> =
    Param::count("batch", "Products in a step", [1, 1, 1_000_000]).help("How many independent products a step takes.");

/// A result with more entries than this is checked at this many random ones.
const MAX_CHECKED_ENTRIES: usize = 1 << 14;
/// The standard deviation of the phase, in radians, that an input's wave gains from one side of a matrix to the other.
const RADIANS_PER_SIDE: f64 = 7.0;
/// Below this side, the backend selector treats a batch as many small problems.
const MIN_LARGE_SIDE: usize = 512;

pub static MATMUL: KernelSimulation = KernelSimulation {
    info: SimulationInfo {
        name: "matmul",
        params: &[SIDE.spec, BATCH.spec, DATA.spec],
        default_size: 1 << 18,
        ..COMMON_INFO
    },
    entry_counts,
    build_problem,
    shrink,
};

/// The side of each matrix: the parameter's value, or with `auto` the side at which the batch has the scene's size.
fn side(scene: &Scene) -> usize {
    let side_for_size = || (scene.size as f64 / scene.params.get(BATCH) as f64).sqrt().round().max(1.0) as usize;
    scene.params.get(SIDE).unwrap_or_else(side_for_size)
}

/// A side padded to whole blocks, which is the length of a row in memory.
fn padded(side: usize) -> usize {
    side.next_multiple_of(BLOCK_SIDE)
}

fn entry_counts(scene: &Scene) -> EntryCounts {
    let result = scene.params.get(BATCH) as f64 * (padded(side(scene)) as f64).powi(2);
    EntryCounts { inputs: 2.0 * result, result }
}

/// Makes `scene` small, but keeps enough tiles for the GPU's tiled shader if the scene has them.
fn shrink(scene: &mut Scene) -> Result<()> {
    const MAX_SIDE: usize = 768;
    let side = side(scene).min(MAX_SIDE);
    let max_count = MAX_SIDE.pow(2).div_ceil(padded(side).pow(2));
    let count = scene.params.get(BATCH).min(max_count);
    scene.set(SIDE.key(), &side.to_string())?;
    scene.set(BATCH.key(), &count.to_string())
}

impl Operation for ProductShape {
    fn run(&self, inputs: &[Vec<f32>], result: &mut [f32], threads: Threads, task: &Task) {
        self.multiply(&inputs[0], &inputs[1], result, threads, || task.is_cancelled());
    }

    fn dispatches(&self, gpu: &Gpu, inputs: &[wgpu::Buffer], result: &wgpu::Buffer) -> Result<Vec<Dispatch>> {
        let kernel = self.kernel(gpu, &inputs[0], &inputs[1], result)?;
        Ok(vec![Dispatch { kernel, workgroups: self.workgroups() }])
    }

    /// The largest absolute error, which is also about the relative one, since the entries are of the order of 1.
    fn max_error(&self, inputs: &[Vec<f32>], result: &[f32]) -> f64 {
        let left = &inputs[0];
        let right = &inputs[1];
        let width = self.columns();
        let depth = self.depth as usize;

        let checked_index = |sample: usize| {
            if result.len() <= MAX_CHECKED_ENTRIES {
                return sample;
            }
            let [word, _] = threefry([0; 2], [sample as u32, 0]);
            below(word, result.len() as u32) as usize
        };
        let error_at = |index: usize| {
            let matrix = index / (width * width);
            let row = index / width % width;
            let column = index % width;
            let term = |k: usize| f64::from(left[k * width + row]) * f64::from(right[k * width + column]);
            let exact: f64 = (matrix * depth..(matrix + 1) * depth).map(term).sum();
            (exact - f64::from(result[index])).abs()
        };
        let samples = 0..result.len().min(MAX_CHECKED_ENTRIES);
        samples.into_par_iter().map(checked_index).map(error_at).reduce(|| 0.0, larger_error)
    }
}

/// A batch of `count` factors with padded rows, made from the random stream `key`.
///
/// Each row is a sine wave of random wavelength and phase, so that the product is a smooth random landscape.
fn random_factors(key: [u32; 2], side: usize, count: usize) -> Vec<f32> {
    let amplitude = (2.0 / side as f32).sqrt().sqrt();
    let mut entries = vec![0.0; count * side * padded(side)];
    entries.par_chunks_mut(padded(side)).enumerate().for_each(|(row, row_entries)| {
        let [gaussian, _] = normal(threefry(key, [row as u32, 0]));
        let wavenumber = (RADIANS_PER_SIDE * gaussian / side as f64) as f32;
        let [phase_word, _] = threefry(key, [row as u32, 1]);
        let phase = (TAU * unit(phase_word)) as f32;
        for (column, entry) in row_entries[..side].iter_mut().enumerate() {
            *entry = amplitude * libm::sinf(wavenumber * column as f32 + phase);
        }
    });
    entries
}

fn build_problem(scene: &Scene) -> Problem {
    let side = side(scene);
    let count = scene.params.get(BATCH);
    let width = padded(side);
    let blocks = (width / BLOCK_SIDE) as u32;
    let shape = ProductShape { row_blocks: blocks, column_blocks: blocks, depth: side as u32, count: count as u32 };

    let workload = if count > 1 && side < MIN_LARGE_SIDE {
        Workload::Batch { problems: count as u64, items: (count * side * side) as u64 }
    } else {
        Workload::Matrix { side: side as u64 }
    };
    Problem {
        operation: Box::new(shape),
        inputs: vec![random_factors([scene.seed, 0], side, count), random_factors([scene.seed, 1], side, count)],
        result_length: count * width * width,
        axes: vec![
            Axis { name: "matrix", length: count, stride: width * width },
            Axis { name: "row", length: side, stride: width },
            Axis { name: "column", length: side, stride: 1 },
        ],
        picture: Picture::grid(side, |row, column| row * width + column),
        colour_range: SIGNED_COLOUR_RANGE,
        workload,
        description: description(shape),
    }
}

fn description(shape: ProductShape) -> RunDescription {
    let side = shape.depth as usize;
    let count = shape.count as usize;
    let flops = 2.0 * count as f64 * (side as f64).powi(3);

    let mut variant = if count > 1 { format!("of {}", side.next_power_of_two()) } else { "single".to_owned() };
    if shape.gpu_tiles().is_some() {
        variant += ", tiled";
    }
    let subject = if count == 1 {
        "The product".to_owned()
    } else {
        format!("The first of {} products", format_count(count as u64))
    };
    RunDescription {
        size: count * side * side,
        cost: CostInfo {
            work: Some(flops),
            variant,
            throughput: Some((flops / 1e9, "gflop_per_s")),
            ..CostInfo::default()
        },
        view: ViewInfo {
            finding: Some(format!("{subject} of two matrices of {side} by {side}.")),
            ..ViewInfo::default()
        },
        ..RunDescription::default()
    }
}

pub(super) fn validate(validation: &Validation) -> Result<Vec<Check>> {
    let settings = ["n=1", "n=37 batch=9 data=streamed", "n=130 batch=8", "n=301"];
    check_against_f64(validation, &MATMUL, "largest error of an entry", &settings, Tolerances { cpu: 1e-5, gpu: 1e-5 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sims::kernels::validate::assert_passes_on_every_backend;

    #[test]
    fn products_agree_with_f64_on_every_backend() {
        assert_passes_on_every_backend(validate);
    }
}
