//! A Markov chain that behaves like heat on the surface under a cloud, however unevenly that is sampled.
//!
//! Its kernel has a bandwidth for each point (Berry and Harlim 2016), tuned from the data.

use faer::Mat;
use glam::DVec3;
use rayon::prelude::*;

use crate::geometry::{Laplacian, Mesh, NeighbourTree};
use crate::numerics::median;

/// The number of entries in a row of the chain, counting the point itself.
const NEIGHBOURS: usize = 32;
/// The distances to this many nearest neighbours give the pilot estimate of the density.
const PILOT_NEIGHBOURS: usize = 7;
const MIN_PILOT_SCALE: f64 = 1e-9;
/// The kernel is tuned on a regular sample of at most this many rows.
const TUNING_ROWS: usize = 1500;

/// A point's neighbours, itself first and then by distance, each with a value.
type Row = Vec<(usize, f64)>;

pub struct DiffusionMap {
    /// The rows of the transition matrix `P`.
    rows: Vec<Row>,
    /// The diffusion time that a step stands for, at each point.
    pub times: Vec<f64>,
}

/// The kernel `exp(-d_ij² / (scale_i scale_j bandwidth))`.
struct Kernel<'a> {
    scales: &'a [f64],
    bandwidth: f64,
    /// The dimension of the surface, as the tuning has estimated it.
    dimension: f64,
}

impl<'a> Kernel<'a> {
    /// Finds the bandwidth at which the kernel's sum grows fastest.
    /// The slope there, in logarithms, is half the dimension.
    fn tuned(squared_distances: &[Row], scales: &'a [f64]) -> Self {
        const STEPS_PER_OCTAVE: f64 = 4.0;
        const STEPS: std::ops::Range<i32> = -40..40;
        let sampled = squared_distances.iter().zip(scales).step_by(squared_distances.len().div_ceil(TUNING_ROWS));
        let scaled_squares: Vec<f64> = sampled
            .flat_map(|(row, scale)| row.iter().map(move |&(other, square)| square / (scale * scales[other])))
            .collect();
        let median_square = median(scaled_squares.clone()).max(f64::MIN_POSITIVE);

        let bandwidth_at = |step: i32| median_square * libm::exp2(f64::from(step) / STEPS_PER_OCTAVE);
        let log_sum = |step: i32| {
            let bandwidth = bandwidth_at(step);
            libm::log2(scaled_squares.iter().map(|square| libm::exp(-square / bandwidth)).sum())
        };
        let log_sums: Vec<f64> = STEPS.into_par_iter().map(log_sum).collect();
        let slopes = log_sums.array_windows().map(|[before, after]| (after - before) * STEPS_PER_OCTAVE).zip(STEPS);
        match slopes.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((slope, step)) => Self { scales, bandwidth: bandwidth_at(step), dimension: 2.0 * slope },
            None => Self { scales, bandwidth: median_square, dimension: 2.0 },
        }
    }

    fn weight(&self, point: usize, other: usize, squared_distance: f64) -> f64 {
        libm::exp(-squared_distance / (self.scales[point] * self.scales[other] * self.bandwidth))
    }

    /// The kernel density estimate at each point, up to a common factor.
    fn densities(&self, squared_distances: &[Row]) -> Vec<f64> {
        let density = |(point, row): (usize, &Row)| {
            let sum: f64 = row.iter().map(|&(other, square)| self.weight(point, other, square)).sum();
            sum / libm::pow(self.scales[point], self.dimension)
        };
        squared_distances.par_iter().enumerate().map(density).collect()
    }
}

/// The squared distance from each point to each of its neighbours.
fn squared_distances(points: &[DVec3]) -> Vec<Row> {
    let tree = NeighbourTree::new(points);
    let row = |point: usize| {
        let others = tree.nearest(point, NEIGHBOURS.min(points.len()) - 1).into_iter().map(|other| other as usize);
        let with_distance = |other: usize| (other, points[point].distance_squared(points[other]));
        let mut row: Row = [point].into_iter().chain(others).map(with_distance).collect();
        row.sort_by(|a, b| a.1.total_cmp(&b.1));
        row
    };
    (0..points.len()).into_par_iter().map(row).collect()
}

/// Each point's scale in the kernel: the inverse square root of a pilot density, over the median of those.
fn local_scales(squared_distances: &[Row]) -> Vec<f64> {
    let rms_distance = |row: &Row| {
        let sum: f64 = row[1..=PILOT_NEIGHBOURS].iter().map(|(_, square)| square).sum();
        (sum / PILOT_NEIGHBOURS as f64).sqrt().max(MIN_PILOT_SCALE)
    };
    let pilot_scales: Vec<f64> = squared_distances.iter().map(rms_distance).collect();
    let pilot_densities = Kernel::tuned(squared_distances, &pilot_scales).densities(squared_distances);

    let scales: Vec<f64> = pilot_densities.iter().map(|density| 1.0 / density.sqrt()).collect();
    let median_scale = median(scales.clone());
    scales.into_iter().map(|scale| scale / median_scale).collect()
}

impl DiffusionMap {
    pub fn new(cloud: &Mesh) -> Self {
        let mut rows = squared_distances(&cloud.positions);
        let scales = local_scales(&rows);
        let kernel = Kernel::tuned(&rows, &scales);

        // Dividing by the density to the power alpha = 1/2 - d/4 takes the sampling density out of the chain.
        let minus_alpha = kernel.dimension / 4.0 - 0.5;
        let corrections: Vec<f64> =
            kernel.densities(&rows).iter().map(|density| libm::pow(*density, minus_alpha)).collect();

        // Each squared distance is replaced by its transition probability.
        rows.par_iter_mut().enumerate().for_each(|(point, row)| {
            for (other, value) in row.iter_mut() {
                *value = kernel.weight(point, *other, *value) * corrections[*other];
            }
            let sum: f64 = row.iter().map(|(_, weight)| weight).sum();
            for (_, weight) in row {
                *weight /= sum;
            }
        });
        Self { rows, times: scales.iter().map(|scale| kernel.bandwidth * scale * scale / 4.0).collect() }
    }

    /// The neighbours of `point`, itself first, each with its transition probability.
    pub fn row(&self, point: usize) -> &[(usize, f64)] {
        &self.rows[point]
    }

    /// The Laplacian of the symmetrised chain `(P + P') / 2`, with its row sums as the mass.
    pub fn laplacian(&self) -> Laplacian {
        let column_sums = self.apply_transpose(&vec![1.0; self.rows.len()]);
        let mass = column_sums.iter().map(|column_sum| (1.0 + column_sum) / 2.0).collect();
        let edges = self.rows.iter().zip(0..).flat_map(|(row, point)| {
            row[1..].iter().map(move |&(other, probability)| ([point, other as u32], probability / 2.0))
        });
        Laplacian::new(mass, &edges.filter(|(_, weight)| *weight > 0.0).collect::<Vec<_>>())
    }

    /// `P' values`.
    pub fn apply_transpose(&self, values: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; values.len()];
        for (row, value) in self.rows.iter().zip(values) {
            for &(other, probability) in row {
                product[other] += probability * value;
            }
        }
        product
    }

    /// `sum_j P_ij factor(i, j) f_j` at each point `i`, for `functions` that have a column for each point.
    pub fn average(&self, functions: &Mat<f64>, factor: impl Fn(usize, usize) -> f64) -> Mat<f64> {
        let mut averages = Mat::zeros(functions.nrows(), functions.ncols());
        for (point, row) in self.rows.iter().enumerate() {
            for &(other, probability) in row {
                let weight = probability * factor(point, other);
                averages
                    .col_as_slice_mut(point)
                    .iter_mut()
                    .zip(functions.col_as_slice(other))
                    .for_each(|(sum, value)| *sum += weight * value);
            }
        }
        averages
    }
}
