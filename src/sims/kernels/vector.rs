//! One operation on each element of a vector, or their sum.

use std::f32::consts::{FRAC_1_PI, LOG2_E};

use anyhow::Result;
use glam::Vec2;
use rayon::prelude::*;

use super::bench::{Axis, Problem};
use super::picture::Picture;
use super::{DATA, KERNEL, KernelScene, Operation, validate, worst};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{GROUP_SIZE, Gpu, Kernel};
use crate::model::{Outline, ParamKind, ParamSpec, Scene, SimulationInfo, Task, Value};
use crate::numerics::Threads;
use crate::numerics::simd::{MOST_LANES, widest};
use crate::select::{Workload, grouped};

const NAMES: [&str; 4] = ["add", "sin", "exp", "sum"];
const RESULTS: [&str; 4] = ["The sum of two vectors of", "The sines of", "The exponentials of", "The sum of"];
const OP: ParamSpec =
    ParamSpec::choice("op", "Operation", &NAMES, "Memory limits add and sum; arithmetic limits sin and exp.");
const N: ParamSpec = ParamSpec::rebuilding(
    "n",
    "Length",
    ParamKind::CountOrAuto { min: 1, max: 4_000_000_000 },
    Value::Auto,
    "With auto, the size.",
);
/// A sum keeps that of each block of so many elements, and then the total.
const BLOCK: usize = 1024;
const ELEMENTS_PER_CHUNK: usize = 16 * BLOCK;
/// Adding this rounds an `f32` to a whole number, and leaves that number in its lowest bits.
const ROUNDER: f32 = 12_582_912.0;

pub static VECTOR: KernelScene = KernelScene {
    info: SimulationInfo { name: "vector", params: &[OP, DATA, N], cases: &[validate::VECTOR], ..KERNEL },
    words: |scene| [2.0, 1.0].map(|vectors| vectors * length(scene) as f64),
    problem,
    shrink: |scene| scene.force_size(length(scene).min(4 * BLOCK) as u64),
};

/// In the order of `NAMES`, and as `kernels/vector.wgsl` numbers them.
#[derive(Clone, Copy, PartialEq)]
enum Op {
    Add,
    Sin,
    Exp,
    Sum,
}

fn length(scene: &Scene) -> usize {
    scene.params.chosen(&N).map_or(scene.size as usize, |length| length as usize)
}

/// `terms` run from the highest power down.
#[inline(always)]
fn polynomial<const TERMS: usize>(x: f32, terms: [f32; TERMS]) -> f32 {
    let mut sum = terms[0];
    for term in &terms[1..] {
        sum = sum * x + term;
    }
    sum
}

/// Taylor's series, after taking off half turns in two parts. Unlike the library's, it compiles to SIMD.
#[inline(always)]
fn sine(x: f32) -> f32 {
    const PI_PARTS: [f32; 2] = [3.140_625, 9.676_536e-4];
    let turns = x * FRAC_1_PI + ROUNDER;
    let rest = x - (turns - ROUNDER) * PI_PARTS[0] - (turns - ROUNDER) * PI_PARTS[1];
    let value = rest
        * polynomial(rest * rest, [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0]);
    f32::from_bits(value.to_bits() ^ turns.to_bits() << 31)
}

/// The same, after taking off powers of two. For arguments within 87 of zero.
#[inline(always)]
fn exponential(x: f32) -> f32 {
    const LN_2_PARTS: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];
    let power = x * LOG2_E + ROUNDER;
    let rest = x - (power - ROUNDER) * LN_2_PARTS[0] - (power - ROUNDER) * LN_2_PARTS[1];
    let value = polynomial(rest, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0]);
    f32::from_bits(value.to_bits().wrapping_add(power.to_bits() << (f32::MANTISSA_DIGITS - 1)))
}

/// In the same order at any width of SIMD.
#[inline(always)]
fn sum(values: &[f32]) -> f32 {
    let (mut sums, (rows, rest)) = ([0.0; 4 * MOST_LANES], values.as_chunks::<{ 4 * MOST_LANES }>());
    for row in rows {
        for (sum, value) in sums.iter_mut().zip(row) {
            *sum += value;
        }
    }
    for width in [32, 16, 8, 4, 2, 1] {
        for lane in 0..width {
            sums[lane] += sums[lane + width];
        }
    }
    rest.iter().fold(sums[0], |sum, value| sum + value)
}

impl Op {
    /// `first` and `second` start where `result` does.
    #[inline(always)]
    fn apply(self, first: &[f32], second: &[f32], result: &mut [f32]) {
        if self == Self::Sum {
            for (out, block) in result.iter_mut().zip(first.chunks(BLOCK)) {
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
}

impl Operation for Op {
    fn run(&self, inputs: &[Vec<f32>], result: &mut [f32], threads: Threads, task: &Task) {
        let (op, is_sum) = (*self, *self == Self::Sum);
        let (each, total) = result.split_at_mut(result.len() - usize::from(is_sum));
        threads.each(
            each.chunks_mut(ELEMENTS_PER_CHUNK / if is_sum { BLOCK } else { 1 }).enumerate(),
            |(chunk, out)| {
                let [first, second] = [0, inputs.len() - 1].map(|input| &inputs[input][chunk * ELEMENTS_PER_CHUNK..]);
                if !task.is_cancelled() {
                    widest(
                        #[inline(always)]
                        || match op {
                            Self::Add => Self::Add.apply(first, second, out),
                            Self::Sin => Self::Sin.apply(first, second, out),
                            Self::Exp => Self::Exp.apply(first, second, out),
                            Self::Sum => Self::Sum.apply(first, second, out),
                        },
                    );
                }
            },
        );
        total.fill_with(|| sum(each));
    }

    fn passes(&self, gpu: &Gpu, inputs: &[wgpu::Buffer], result: &wgpu::Buffer) -> Result<Vec<(Kernel, usize)>> {
        let elements = inputs[0].size() as usize / size_of::<f32>();
        if *self != Self::Sum {
            let binds = [
                Uniform(&gpu.upload("operation", &[*self as u32])?),
                Input(&inputs[0]),
                Input(&inputs[inputs.len() - 1]),
                Output(result),
            ];
            return Ok(vec![(gpu.kernel("kernels/vector.wgsl", &binds)?, elements.div_ceil(4 * GROUP_SIZE))]);
        }
        let blocks = gpu.upload("blocks", &[elements.div_ceil(BLOCK) as u32])?;
        Ok(vec![
            (
                gpu.kernel("kernels/block_sums.wgsl", &[Uniform(&blocks), Input(&inputs[0]), Output(result)])?,
                elements.div_ceil(BLOCK),
            ),
            (gpu.kernel("kernels/total.wgsl", &[Uniform(&blocks), Output(result)])?, 1),
        ])
    }

    fn total(&self, result: &[f32]) -> Option<(&'static str, f32)> {
        result.last().filter(|_| *self == Self::Sum).map(|&total| ("sum", total))
    }

    fn largest_error(&self, inputs: &[Vec<f32>], result: &[f32]) -> f64 {
        let (first, second) = (inputs[0].par_iter().map(|&value| f64::from(value)), &inputs[inputs.len() - 1]);
        let error = |((a, &b), &found): ((f64, &f32), &f32)| match self {
            Self::Sin => (f64::from(found) - a.sin()).abs(),
            Self::Exp => (f64::from(found) / a.exp() - 1.0).abs(),
            _ => (f64::from(found) - a - f64::from(b)).abs(),
        };
        if *self != Self::Sum {
            return first.zip(second).zip(result).map(error).reduce(|| 0.0, worst);
        }
        let [total, size] = second
            .iter()
            .fold([0.0; 2], |[total, size], &value| [total + f64::from(value), size + f64::from(value.abs())]);
        worst(0.0, (f64::from(result[result.len() - 1]) - total).abs() / size.max(f64::MIN_POSITIVE))
    }
}

/// Ripples round a point, from -1 to 1, over a square of `side` entries.
fn ripples(index: usize, side: usize, centre: Vec2) -> f32 {
    let distance = (Vec2::new((index % side) as f32, (index / side) as f32) / side as f32).distance(centre);
    sine(28.0 * distance + 1.5) / (1.0 + 3.0 * distance * distance)
}

fn problem(scene: &Scene) -> Problem {
    const CENTRES: [Vec2; 2] = [Vec2::new(0.35, 0.45), Vec2::new(0.7, 0.6)];
    let chosen = scene.params.index(&OP);
    let (op, length) = ([Op::Add, Op::Sin, Op::Exp, Op::Sum][chosen], length(scene));
    let (padded, shown) = (length.next_multiple_of(4), if op == Op::Sum { length.div_ceil(BLOCK) } else { length });
    let side = shown.isqrt();
    let input = |&centre: &Vec2| -> Vec<f32> {
        let value = |index: usize| match op {
            _ if index >= length => 0.0,
            Op::Add => ripples(index, side, centre),
            Op::Sin => 3.0 * ripples(index, side, centre),
            Op::Exp => 2.3 * ripples(index, side, centre) - 1.65,
            Op::Sum => {
                (ripples(index / BLOCK, side, centre) + ripples(index % BLOCK, BLOCK.isqrt(), centre)) / BLOCK as f32
            }
        };
        (0..padded).into_par_iter().map(value).collect()
    };
    let (bytes, elements) = ((size_of::<f32>() * length * [3, 2, 2, 1][chosen]) as f64, length as u64);
    let layout = if op == Op::Sum { "shown by blocks" } else { "laid out in rows" };
    Problem {
        operation: Box::new(op),
        inputs: CENTRES[..if op == Op::Add { 2 } else { 1 }].iter().map(input).collect(),
        result_length: if op == Op::Sum { shown + 1 } else { padded },
        axes: vec![Axis { name: if op == Op::Sum { "block" } else { "index" }, length: shown, stride: 1 }],
        picture: Picture::grid(side, |row, column| row * side + column),
        range: [[-1.6, 1.6], [-1.0, 1.0], [0.0, 2.0], [-1.0, 1.0]][chosen],
        workload: if matches!(op, Op::Sin | Op::Exp) {
            Workload::Vector { elements }
        } else {
            Workload::MemoryBound { elements }
        },
        outline: Outline {
            size: length,

            variant: NAMES[chosen].to_owned(),
            throughput: Some((bytes / 1e9, "gb_per_s")),
            finding: Some(format!("{} {} elements, {layout}.", RESULTS[chosen], grouped(elements))),
            ..Outline::default()
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::constant;

    #[test]
    fn the_shaders_share_the_constants() {
        assert_eq!(
            ["ADD", "SIN"].map(|name| constant("kernels/vector.wgsl", name)),
            [Op::Add, Op::Sin].map(|op| f64::from(op as u32))
        );
        assert_eq!(constant("kernels/block_sums.wgsl", "BLOCK"), BLOCK as f64);
    }
}
