//! A Markov chain that behaves like heat on the surface under a cloud, however unevenly that is sampled.
//!
//! Its kernel has a bandwidth for each point (Berry and Harlim 2016), tuned from the data.

use faer::Mat;
use rayon::prelude::*;

use crate::geometry::{Laplacian, Mesh, NeighbourTree};

/// With the point itself.
const NEIGHBOURS: usize = 32;
/// The nearest so many give a first idea of the density.
const NEAREST: usize = 7;
const TUNING_ROWS: usize = 1500;

pub struct DiffusionMap {
    /// Each row's neighbours, itself first, with their probabilities.
    rows: Vec<Vec<(usize, f64)>>,
    /// The time that a step stands for, at each point.
    pub times: Vec<f64>,
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The bandwidth at which the kernel's sum grows fastest, and the dimension that this growth implies.
/// `rows` hold squared distances, which are divided by the two points' `scales`.
fn tune(rows: &[Vec<(usize, f64)>], scales: &[f64]) -> (f64, f64) {
    const STEPS_PER_OCTAVE: f64 = 4.0;
    const STEPS: std::ops::Range<i32> = -40..40;
    let sampled = rows.iter().zip(scales).step_by(rows.len().div_ceil(TUNING_ROWS));
    let spreads: Vec<f64> =
        sampled.flat_map(|(row, own)| row.iter().map(move |&(other, square)| square / (own * scales[other]))).collect();
    let usual = median(spreads.clone()).max(f64::MIN_POSITIVE);
    let bandwidth = |step: i32| usual * libm::exp2(f64::from(step) / STEPS_PER_OCTAVE);
    let log_sum = |step: i32| {
        let bandwidth = bandwidth(step);
        libm::log2(spreads.iter().map(|spread| libm::exp(-spread / bandwidth)).sum())
    };
    let log_sums: Vec<f64> = STEPS.into_par_iter().map(log_sum).collect();
    let slopes = log_sums.array_windows().map(|[before, after]| (after - before) * STEPS_PER_OCTAVE).zip(STEPS);
    slopes.max_by(|a, b| a.0.total_cmp(&b.0)).map_or((usual, 2.0), |(slope, step)| (bandwidth(step), 2.0 * slope))
}

impl DiffusionMap {
    pub fn new(cloud: &Mesh) -> Self {
        let (points, tree) = (&cloud.positions, NeighbourTree::new(&cloud.positions));
        let by_distance = |own: usize| {
            let others = tree.nearest(own, NEIGHBOURS.min(points.len()) - 1).into_iter().map(|other| other as usize);
            let mut row: Vec<_> = [own]
                .into_iter()
                .chain(others)
                .map(|other| (other, points[own].distance_squared(points[other])))
                .collect();
            row.sort_by(|a, b| a.1.total_cmp(&b.1));
            row
        };
        let mut rows: Vec<Vec<(usize, f64)>> = (0..points.len()).into_par_iter().map(by_distance).collect();
        let densities = |rows: &[Vec<(usize, f64)>], scales: &[f64], (bandwidth, dimension): (f64, f64)| -> Vec<f64> {
            let kernel = |own: usize, &(other, square): &(usize, f64)| {
                libm::exp(-square / (scales[own] * scales[other] * bandwidth))
            };
            (0..rows.len())
                .into_par_iter()
                .map(|own| {
                    rows[own].iter().map(|entry| kernel(own, entry)).sum::<f64>() / libm::pow(scales[own], dimension)
                })
                .collect()
        };

        let reach = |row: &Vec<(usize, f64)>| {
            (row[1..=NEAREST].iter().map(|entry| entry.1).sum::<f64>() / NEAREST as f64).sqrt().max(1e-9)
        };
        let reaches: Vec<f64> = rows.iter().map(reach).collect();
        let mut widths: Vec<f64> =
            densities(&rows, &reaches, tune(&rows, &reaches)).iter().map(|density| 1.0 / density.sqrt()).collect();
        let usual_width = median(widths.clone());
        widths.iter_mut().for_each(|width| *width /= usual_width);

        let (bandwidth, dimension) = tune(&rows, &widths);
        let corrections: Vec<f64> = densities(&rows, &widths, (bandwidth, dimension))
            .iter()
            .map(|density| libm::pow(*density, dimension / 4.0 - 0.5))
            .collect();
        rows.par_iter_mut().enumerate().for_each(|(own, row)| {
            for (other, value) in row.iter_mut() {
                *value = libm::exp(-*value / (widths[own] * widths[*other] * bandwidth)) * corrections[*other];
            }
            let sum: f64 = row.iter().map(|entry| entry.1).sum();
            row.iter_mut().for_each(|entry| entry.1 /= sum);
        });
        Self { rows, times: widths.iter().map(|width| bandwidth * width * width / 4.0).collect() }
    }

    pub fn row(&self, point: usize) -> &[(usize, f64)] {
        &self.rows[point]
    }

    /// Of the symmetrised chain, with its row sums as the mass.
    pub fn laplacian(&self) -> Laplacian {
        let mass =
            self.arrivals(&vec![1.0; self.rows.len()]).iter().map(|column_sum| (1.0 + column_sum) / 2.0).collect();
        let entries =
            self.rows.iter().zip(0..).flat_map(|(row, own)| {
                row[1..].iter().map(move |&(other, chance)| ([own, other as u32], chance / 2.0))
            });
        Laplacian::new(mass, &entries.filter(|(_, weight)| *weight > 0.0).collect::<Vec<_>>())
    }

    /// `P' amounts`.
    pub fn arrivals(&self, amounts: &[f64]) -> Vec<f64> {
        let mut arrivals = vec![0.0; amounts.len()];
        for (row, amount) in self.rows.iter().zip(amounts) {
            row.iter().for_each(|&(other, chance)| arrivals[other] += chance * amount);
        }
        arrivals
    }

    /// For functions with a column for each point: `sum_j P_ij factor(i, j) f_j`.
    pub fn average(&self, functions: &Mat<f64>, factor: impl Fn(usize, usize) -> f64) -> Mat<f64> {
        let mut averages = Mat::zeros(functions.nrows(), functions.ncols());
        for (own, row) in self.rows.iter().enumerate() {
            for &(other, chance) in row {
                let weight = chance * factor(own, other);
                averages
                    .col_as_slice_mut(own)
                    .iter_mut()
                    .zip(functions.col_as_slice(other))
                    .for_each(|(sum, value)| *sum += weight * value);
            }
        }
        averages
    }
}
