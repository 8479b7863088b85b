//! The definition of a Markov chain, from which each backend builds its own transition matrix.

use crate::geometry::NeighbourTree;
use crate::numerics::median;

pub struct MarkovChain {
    pub tree: NeighbourTree,
    /// The number of neighbours of a point, not counting the point itself.
    pub neighbours: usize,
    /// The width of the kernel `exp(-d² / t)`, in mesh units squared.
    pub t: f64,
}

impl MarkovChain {
    /// `k` counts the point itself. With no `t`, the width is chosen from the distances between neighbours.
    pub fn new(tree: NeighbourTree, k: usize, t: Option<f64>) -> Self {
        let neighbours = k.min(tree.points.len()) - 1;
        let t = t.unwrap_or_else(|| automatic_t(&tree, neighbours));
        Self { tree, neighbours, t }
    }

    pub fn points(&self) -> usize {
        self.tree.points.len()
    }

    /// `1 / t`, kept finite in `f32`.
    pub fn inverse_t(&self) -> f32 {
        (1.0 / self.t).min(f32::MAX.into()) as f32
    }
}

/// The median, over a sample of the points, of the mean squared distance to their neighbours.
fn automatic_t(tree: &NeighbourTree, neighbours: usize) -> f64 {
    const SAMPLES: usize = 256;
    const MIN_T: f32 = 1e-18;
    let mean_square = |point| {
        let squares =
            tree.nearest(point, neighbours).into_iter().map(|other| tree.distance_squared(point, other as usize));
        squares.sum::<f32>() / neighbours as f32
    };
    let samples = (0..tree.points.len()).step_by(tree.points.len().div_ceil(SAMPLES));
    median(samples.map(mean_square)).max(MIN_T.into())
}
