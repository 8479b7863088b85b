//! One large product of matrices, or a batch of them.

use anyhow::Result;
use rayon::prelude::*;

use super::bench::{Axis, Problem};
use super::picture::Picture;
use super::{DATA, KERNEL, KernelScene, Operation, validate, worst};
use crate::gpu::{Gpu, Kernel};
use crate::model::{Outline, ParamKind, ParamSpec, Scene, SimulationInfo, Task, Value};
use crate::numerics::Threads;
use crate::numerics::product::Shape;
use crate::numerics::random::{below, normal, threefry, unit};
use crate::select::{Workload, grouped};

const N: ParamSpec = ParamSpec::rebuilding(
    "n",
    "Side",
    ParamKind::CountOrAuto { min: 1, max: 32_768 },
    Value::Auto,
    "With auto, the results have as many elements as the size.",
);
const BATCH: ParamSpec = ParamSpec::rebuilding(
    "batch",
    "Products",
    ParamKind::Count { min: 1, max: 1_000_000 },
    Value::Count(1),
    "How many independent products a step takes.",
);
/// A larger result is checked at so many random entries.
const CHECKED_ENTRIES: usize = 1 << 14;
/// The waves that make up the factors have about so many radians across a matrix.
const WAVINESS: f64 = 7.0;
/// Below this side, a batch counts as many small problems.
const LARGE_SIDE: usize = 512;

pub static MATMUL: KernelScene = KernelScene {
    info: SimulationInfo {
        name: "matmul",
        params: &[N, BATCH, DATA],
        default_size: 1 << 18,
        cases: &[validate::MATMUL],
        ..KERNEL
    },
    words: |scene| {
        [2.0, 1.0]
            .map(|matrices| matrices * scene.params.number(&BATCH) * (side(scene).next_multiple_of(4) as f64).powi(2))
    },
    problem,
    shrink,
};

fn side(scene: &Scene) -> usize {
    scene.params.chosen(&N).unwrap_or_else(|| (scene.size as f64 / scene.params.number(&BATCH)).sqrt().round().max(1.0))
        as usize
}

/// Keeps enough tiles for the GPU's tiled product, if the scene has them.
fn shrink(scene: &mut Scene) -> Result<()> {
    const LARGEST_SIDE: usize = 768;
    let side = side(scene).min(LARGEST_SIDE);
    let count =
        (scene.params.number(&BATCH) as usize).min(LARGEST_SIDE.pow(2).div_ceil(side.next_multiple_of(4).pow(2)));
    scene.set(N.key, &side.to_string())?;
    scene.set(BATCH.key, &count.to_string())
}

impl Operation for Shape {
    fn run(&self, inputs: &[Vec<f32>], result: &mut [f32], threads: Threads, task: &Task) {
        self.multiply([&inputs[0], &inputs[1]], result, threads, || !task.is_cancelled());
    }

    fn passes(&self, gpu: &Gpu, inputs: &[wgpu::Buffer], result: &wgpu::Buffer) -> Result<Vec<(Kernel, usize)>> {
        Ok(vec![self.kernel(gpu, [&inputs[0], &inputs[1]], result)?])
    }

    /// The entries are of the order of 1.
    fn largest_error(&self, inputs: &[Vec<f32>], result: &[f32]) -> f64 {
        let (width, depth) = (4 * self.columns as usize, self.depth as usize);
        let error = |draw: usize| {
            let index = if result.len() > CHECKED_ENTRIES {
                below(threefry([0; 2], [draw as u32, 0])[0], result.len() as u32) as usize
            } else {
                draw
            };
            let term = |line: usize| {
                f64::from(inputs[0][line * width + index / width % width])
                    * f64::from(inputs[1][line * width + index % width])
            };
            ((index / (width * width) * depth..).take(depth).map(term).sum::<f64>() - f64::from(result[index])).abs()
        };
        (0..result.len().min(CHECKED_ENTRIES)).into_par_iter().map(error).reduce(|| 0.0, worst)
    }
}

/// Each line of a factor is a wave of random length and phase, so that the product is a smooth random landscape.
fn problem(scene: &Scene) -> Problem {
    let (side, count) = (side(scene), scene.params.number(&BATCH) as usize);
    let (width, height) = (side.next_multiple_of(4), (2.0 / side as f32).sqrt().sqrt());
    let factor = |stream: u32| {
        let mut entries = vec![0.0; count * side * width];
        entries.par_chunks_mut(width).enumerate().for_each(|(line, entries)| {
            let [words, [phase, _]] = [0, 1].map(|draw| threefry([scene.seed, stream], [line as u32, draw]));
            let (rate, phase) =
                ((WAVINESS * normal(words)[0] / side as f64) as f32, (std::f64::consts::TAU * unit(phase)) as f32);
            entries[..side]
                .iter_mut()
                .enumerate()
                .for_each(|(place, entry)| *entry = height * libm::sinf(rate * place as f32 + phase));
        });
        entries
    };
    let (elements, operations) = (count * side * side, 2.0 * count as f64 * (side as f64).powi(3));
    let products =
        if count == 1 { "The product".to_owned() } else { format!("The first of {} products", grouped(count as u64)) };
    let shape = Shape { rows: width as u32 / 4, columns: width as u32 / 4, depth: side as u32, count: count as u32 };
    let axes = [("matrix", count, width * width), ("row", side, width), ("column", side, 1)];
    let family = if count > 1 { format!("of {}", side.next_power_of_two()) } else { "single".to_owned() };
    Problem {
        operation: Box::new(shape),
        axes: axes.map(|(name, length, stride)| Axis { name, length, stride }).into(),
        inputs: vec![factor(0), factor(1)],
        result_length: count * width * width,
        picture: Picture::grid(side, |row, column| row * width + column),
        range: [-1.6, 1.6],
        workload: match count > 1 && side < LARGE_SIDE {
            true => Workload::Batch { problems: count as u64, items: elements as u64 },
            false => Workload::Matrix { side: side as u64 },
        },
        outline: Outline {
            size: elements,

            work: Some(operations),
            variant: if shape.gpu_tiles().is_some() { family + ", tiled" } else { family },
            throughput: Some((operations / 1e9, "gflop_per_s")),
            finding: Some(format!("{products} of two matrices of {side} by {side}.")),
            ..Outline::default()
        },
    }
}
