//! One operation on each element of a vector, or the sum of the elements.
//!
//! The result of a sum holds the sum of each block of the vector, which the picture shows, and then the total.

use anyhow::Result;
use glam::Vec2;
use rayon::prelude::*;

use super::picture::Picture;
use super::problem::{Axis, Dispatch, Operation, Problem, SIGNED_COLOUR_RANGE, larger_error};
use super::simd_math::{exponential, sine, sum};
use super::simulation::{COMMON_INFO, DATA, EntryCounts, KernelSimulation};
use super::validate::{Tolerances, check_against_f64};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{GROUP_SIZE, Gpu};
use crate::model::{CostInfo, Param, RunDescription, Scene, SimulationInfo, Task, ViewInfo, choice};
use crate::numerics::Threads;
use crate::numerics::simd::with_widest_simd;
use crate::select::{Workload, format_count};
use crate::validation::{Check, Validation};

choice! {
    /// What is done to the vector. `kernels/vector.wgsl` knows the element-wise variants by their numbers.
    enum VectorOp { Add = "add", Sin = "sin", Exp = "exp", Sum = "sum" }
}

const OPERATION: Param<VectorOp> =
    Param::choice("op", "Operation").help("Memory limits add and sum; arithmetic limits sin and exp.");
const LENGTH: Param<Option<usize>> =
    Param::count_or_auto("n", "Vector length", [1, 4_000_000_000]).help("With auto, the size.");

/// The elements in one block of a sum; `BLOCK_SIZE` in `kernels/block_sums.wgsl`.
const BLOCK_SIZE: usize = 1024;
const ELEMENTS_PER_CHUNK: usize = 16 * BLOCK_SIZE;
/// The shaders read a `vec4` at a time, so inputs are padded with zeros to a multiple of this.
const VEC4_LENGTH: usize = 4;

pub static VECTOR: KernelSimulation = KernelSimulation {
    info: SimulationInfo { name: "vector", params: &[OPERATION.spec, DATA.spec, LENGTH.spec], ..COMMON_INFO },
    entry_counts,
    build_problem,
    shrink: |scene| scene.force_size(length(scene).min(4 * BLOCK_SIZE) as u64),
};

fn length(scene: &Scene) -> usize {
    scene.params.get(LENGTH).unwrap_or(scene.size as usize)
}

/// The sizes of an addition's arrays, which are the largest of any operation.
fn entry_counts(scene: &Scene) -> EntryCounts {
    let length = length(scene) as f64;
    EntryCounts { inputs: 2.0 * length, result: length }
}

impl VectorOp {
    fn input_count(self) -> usize {
        if self == Self::Add { 2 } else { 1 }
    }

    /// The bytes that are read and written for each element.
    fn bytes_per_element(self) -> usize {
        let output_count = if self == Self::Sum { 0 } else { 1 };
        (self.input_count() + output_count) * size_of::<f32>()
    }

    fn colour_range(self) -> [f32; 2] {
        match self {
            Self::Add => SIGNED_COLOUR_RANGE,
            Self::Sin | Self::Sum => [-1.0, 1.0],
            Self::Exp => [0.0, 2.0],
        }
    }

    fn workload(self, elements: u64) -> Workload {
        match self {
            Self::Sin | Self::Exp => Workload::Vector { elements },
            Self::Add | Self::Sum => Workload::MemoryBound { elements },
        }
    }

    /// The sentence that says what the picture shows.
    fn finding(self, elements: u64) -> String {
        let elements = format_count(elements);
        match self {
            Self::Add => format!("The sum of two vectors of {elements} elements, laid out in rows."),
            Self::Sin => format!("The sines of {elements} elements, laid out in rows."),
            Self::Exp => format!("The exponentials of {elements} elements, laid out in rows."),
            Self::Sum => format!("The sum of {elements} elements, shown by blocks."),
        }
    }

    /// The element `index` of an input that makes the result look like ripples round `centre`, when that is laid out
    /// in a square of `side` by `side`.
    fn input_element(self, index: usize, side: usize, centre: Vec2) -> f32 {
        match self {
            Self::Add => ripples(index, side, centre),
            Self::Sin => 3.0 * ripples(index, side, centre),
            Self::Exp => 2.3 * ripples(index, side, centre) - 1.65,
            Self::Sum => {
                let across_blocks = ripples(index / BLOCK_SIZE, side, centre);
                let within_block = ripples(index % BLOCK_SIZE, BLOCK_SIZE.isqrt(), centre);
                (across_blocks + within_block) / BLOCK_SIZE as f32
            }
        }
    }

    /// Computes one chunk of the result. `first` and `second` start where the chunk does, and may run on past its end.
    #[inline(always)]
    fn apply(self, first: &[f32], second: &[f32], result: &mut [f32]) {
        if self == Self::Sum {
            for (out, block) in result.iter_mut().zip(first.chunks(BLOCK_SIZE)) {
                *out = sum(block);
            }
            return;
        }
        for ((out, &a), &b) in result.iter_mut().zip(first).zip(second) {
            *out = match self {
                Self::Sin => sine(a),
                Self::Exp => exponential(a),
                _ => a + b,
            };
        }
    }

    /// Fills `result` chunk by chunk, where each chunk of the inputs gives `results_per_chunk` entries.
    fn run_chunks(
        self,
        inputs: &[Vec<f32>],
        result: &mut [f32],
        results_per_chunk: usize,
        threads: Threads,
        task: &Task,
    ) {
        let (first, second) = operands(inputs);
        threads.each(result.chunks_mut(results_per_chunk).enumerate(), |(chunk, out)| {
            if task.is_cancelled() {
                return;
            }
            let first = &first[chunk * ELEMENTS_PER_CHUNK..];
            let second = &second[chunk * ELEMENTS_PER_CHUNK..];
            // Each arm inlines `apply` for a constant operation, so that its loop has no branch.
            with_widest_simd(
                #[inline(always)]
                || match self {
                    Self::Add => Self::Add.apply(first, second, out),
                    Self::Sin => Self::Sin.apply(first, second, out),
                    Self::Exp => Self::Exp.apply(first, second, out),
                    Self::Sum => Self::Sum.apply(first, second, out),
                },
            );
        });
    }
}

/// The two operands. An operation with one input gets it twice, so that all operations share one loop and one shader.
fn operands<T>(inputs: &[T]) -> (&T, &T) {
    (&inputs[0], &inputs[inputs.len() - 1])
}

impl Operation for VectorOp {
    fn run(&self, inputs: &[Vec<f32>], result: &mut [f32], threads: Threads, task: &Task) {
        if *self == Self::Sum {
            let (block_sums, total) = result.split_at_mut(result.len() - 1);
            self.run_chunks(inputs, block_sums, ELEMENTS_PER_CHUNK / BLOCK_SIZE, threads, task);
            total[0] = sum(block_sums);
        } else {
            self.run_chunks(inputs, result, ELEMENTS_PER_CHUNK, threads, task);
        }
    }

    fn dispatches(&self, gpu: &Gpu, inputs: &[wgpu::Buffer], result: &wgpu::Buffer) -> Result<Vec<Dispatch>> {
        let (first, second) = operands(inputs);
        let elements = first.size() as usize / size_of::<f32>();
        let vector_count = gpu.upload("vector count", &[(elements / VEC4_LENGTH) as u32])?;
        if *self == Self::Sum {
            let blocks = elements.div_ceil(BLOCK_SIZE);
            let block_count = gpu.upload("block count", &[blocks as u32])?;
            let block_sums = gpu.kernel(
                "kernels/block_sums.wgsl",
                &[Uniform(&block_count), Uniform(&vector_count), Input(first), Output(result)],
            )?;
            let total = gpu.kernel("kernels/total.wgsl", &[Uniform(&block_count), Output(result)])?;
            return Ok(vec![
                Dispatch { kernel: block_sums, workgroups: blocks },
                Dispatch { kernel: total, workgroups: 1 },
            ]);
        }

        let operation = gpu.upload("operation", &[*self as u32])?;
        let kernel = gpu.kernel(
            "kernels/vector.wgsl",
            &[Uniform(&operation), Uniform(&vector_count), Input(first), Input(second), Output(result)],
        )?;
        Ok(vec![Dispatch { kernel, workgroups: elements.div_ceil(VEC4_LENGTH * GROUP_SIZE) }])
    }

    fn scalar_result(&self, result: &[f32]) -> Option<(&'static str, f32)> {
        if *self == Self::Sum { Some(("sum", *result.last()?)) } else { None }
    }

    fn max_error(&self, inputs: &[Vec<f32>], result: &[f32]) -> f64 {
        let (first, second) = operands(inputs);
        if *self == Self::Sum {
            return sum_error(first, result[result.len() - 1]);
        }

        let error = |((&a, &b), &found): ((&f32, &f32), &f32)| match self {
            Self::Sin => (f64::from(found) - f64::from(a).sin()).abs(),
            Self::Exp => (f64::from(found) / f64::from(a).exp() - 1.0).abs(),
            _ => (f64::from(found) - f64::from(a) - f64::from(b)).abs(),
        };
        first.par_iter().zip(second).zip(result).map(error).reduce(|| 0.0, larger_error)
    }
}

/// The error of `found` as the sum of `values`, relative to the sum of their magnitudes. NaN counts as infinite.
fn sum_error(values: &[f32], found: f32) -> f64 {
    let mut exact = 0.0;
    let mut magnitude = 0.0;
    for &value in values {
        exact += f64::from(value);
        magnitude += f64::from(value.abs());
    }
    larger_error(0.0, (f64::from(found) - exact).abs() / f64::max(magnitude, f64::MIN_POSITIVE))
}

/// The height, from -1 to 1, of ripples round `centre`, at the entry `index` of a unit square of `side` by `side`.
fn ripples(index: usize, side: usize, centre: Vec2) -> f32 {
    const WAVENUMBER: f32 = 28.0;
    const PHASE: f32 = 1.5;
    const FALLOFF: f32 = 3.0;
    let position = Vec2::new((index % side) as f32, (index / side) as f32) / side as f32;
    let distance = position.distance(centre);
    sine(WAVENUMBER * distance + PHASE) / (1.0 + FALLOFF * distance * distance)
}

fn build_problem(scene: &Scene) -> Problem {
    const RIPPLE_CENTRES: [Vec2; 2] = [Vec2::new(0.35, 0.45), Vec2::new(0.7, 0.6)];
    let op = scene.params.get(OPERATION);
    let length = length(scene);
    let padded_length = length.next_multiple_of(VEC4_LENGTH);

    let axis = match op {
        VectorOp::Sum => Axis { name: "block", length: length.div_ceil(BLOCK_SIZE), stride: 1 },
        _ => Axis { name: "index", length, stride: 1 },
    };
    let result_length = if op == VectorOp::Sum { axis.length + 1 } else { padded_length };
    let side = axis.length.isqrt();

    let input = |&centre: &Vec2| -> Vec<f32> {
        let element = |index: usize| if index < length { op.input_element(index, side, centre) } else { 0.0 };
        (0..padded_length).into_par_iter().map(element).collect()
    };
    let bytes_per_step = (length * op.bytes_per_element()) as f64;
    Problem {
        operation: Box::new(op),
        inputs: RIPPLE_CENTRES[..op.input_count()].iter().map(input).collect(),
        result_length,
        axes: vec![axis],
        picture: Picture::grid(side, |row, column| row * side + column),
        colour_range: op.colour_range(),
        workload: op.workload(length as u64),
        description: RunDescription {
            size: length,
            cost: CostInfo {
                variant: op.to_string(),
                throughput: Some((bytes_per_step / 1e9, "gb_per_s")),
                ..CostInfo::default()
            },
            view: ViewInfo { finding: Some(op.finding(length as u64)), ..ViewInfo::default() },
            ..RunDescription::default()
        },
    }
}

pub(super) fn validate(validation: &Validation) -> Result<Vec<Check>> {
    let tolerances_by_op = [
        (VectorOp::Add, Tolerances { cpu: 2e-7, gpu: 2e-7 }),
        // WGSL promises a sine only to within 2^-11.
        (VectorOp::Sin, Tolerances { cpu: 1e-6, gpu: 5e-4 }),
        (VectorOp::Exp, Tolerances { cpu: 1e-6, gpu: 2e-6 }),
        (VectorOp::Sum, Tolerances { cpu: 1e-6, gpu: 1e-6 }),
    ];
    let mut checks = Vec::new();
    for (op, tolerances) in tolerances_by_op {
        let settings = ["n=1", "n=1027 data=streamed", "n=300001"].map(|rest| format!("op={op} {rest}"));
        checks.extend(check_against_f64(validation, &VECTOR, &format!("{op}, largest error"), &settings, tolerances)?);
    }
    Ok(checks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;
    use crate::sims::kernels::validate::assert_passes_on_every_backend;

    #[test]
    fn the_shaders_share_the_constants() {
        assert_eq!(constant("kernels/vector.wgsl", "ADD"), f64::from(VectorOp::Add as u32));
        assert_eq!(constant("kernels/vector.wgsl", "SIN"), f64::from(VectorOp::Sin as u32));
        assert_eq!(constant("kernels/block_sums.wgsl", "BLOCK_SIZE"), BLOCK_SIZE as f64);
    }

    #[test]
    fn every_operation_agrees_with_f64_on_every_backend() {
        assert_passes_on_every_backend(validate);
    }
}
