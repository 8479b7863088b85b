//! Calculus on a point cloud from its diffusion map alone, by diffusion geometry (Jones 2024).
//!
//! `Gamma(f, g)`, the carré du champ, is the chain's covariance of two functions per unit of time: the inner product of
//! their gradients. A 1-form is a sum of `phi_k dx_a` over the lowest eigenfunctions `phi` and the three axes, numbered
//! `a * count + k`. `<f>` is a mean over the chain's stationary measure.

use anyhow::Result;
use faer::{ColRef, Mat};
use glam::{DMat3, DVec3};

use super::diffusion_map::DiffusionMap;
use super::functions::Functions;
use crate::geometry::Mesh;
use crate::model::{Params, Task};
use crate::numerics::Threads;
use crate::numerics::eigen::symmetric_eigen;
use crate::sims::fields::eigensolver::{SolveReport, find_modes};

/// Forms are built from at most this many eigenfunctions.
const MAX_FUNCTIONS: usize = 64;
/// A ripple that all test functions of the divergence miss would pass for harmonic. Up to this many points the noise of
/// sampling hides it, and more test functions would only add to that noise.
const SMALL_CLOUD: usize = 4000;
/// Beyond [`SMALL_CLOUD`], one test function is added for this many points, until there are twice as many.
const POINTS_PER_EXTRA_TEST: usize = 250;
/// A combination of basis forms with a smaller squared norm than this points off the surface, and is dropped.
const MIN_SQUARED_NORM: f64 = 1e-2;

/// The lowest eigenfunctions and their gradients.
pub struct Calculus {
    chain: DiffusionMap,
    /// The chain's stationary measure, which sums to 1.
    measure: Vec<f64>,
    /// The eigenfunctions `phi`, each with a mean square of 1.
    pub functions: Functions,
    /// `P phi`.
    averages: Functions,
    /// `Gamma(x_a, phi)`, for each axis.
    pub gradients: Vec<Functions>,
    /// `Gamma(x_a, x_b)`, which projects onto the tangent plane.
    pub metric: Vec<DMat3>,
    /// `<phi_k Gamma(x_a, phi_l)>` for each axis, with l over the test functions.
    divergences: Vec<Mat<f64>>,
    /// The number of connected components, as far as the eigenfunctions show them.
    pub component_count: usize,
    /// Where the eigenfunctions were found. The products are computed there too.
    pub solve: SolveReport,
}

impl Calculus {
    pub fn new(cloud: &Mesh, params: &Params, task: &Task) -> Result<Self> {
        task.begin("Tuning the kernel")?;
        let chain = DiffusionMap::new(cloud);

        task.begin("Finding the functions")?;
        let laplacian = chain.laplacian();
        let count = MAX_FUNCTIONS.min(cloud.positions.len() / 4);
        let extra_tests = count.min(cloud.positions.len().saturating_sub(SMALL_CLOUD) / POINTS_PER_EXTRA_TEST);
        let (modes, solve) = find_modes(&laplacian, count + extra_tests, params, task)?;

        task.begin("Summing over the points")?;
        let total = laplacian.area();
        let points = 0..cloud.positions.len();
        let tests = modes.vectors.transpose() * faer::Scale(total.sqrt());
        let gpu = solve.gpu.as_ref();
        let functions = Functions::new(tests.subrows(0, count).to_owned(), gpu)?;

        // The coordinate functions `x_a` are smoothed by one step of the chain.
        let smoothed = |positions: &[DVec3]| -> Vec<DVec3> {
            points
                .clone()
                .map(|point| chain.row(point).iter().map(|&(other, probability)| probability * positions[other]).sum())
                .collect()
        };
        let positions = smoothed(&cloud.positions);
        let centres = smoothed(&positions);
        let rate = |point: usize, other: usize| (positions[other] - centres[point]) / (2.0 * chain.times[point]);
        let covariance = |point: usize, &(other, probability): &(usize, f64)| {
            let offset = positions[other] - centres[point];
            let rate = probability * rate(point, other);
            DMat3::from_cols(rate * offset.x, rate * offset.y, rate * offset.z)
        };

        let measure: Vec<f64> = laplacian.mass.iter().map(|mass| mass / total).collect();
        let gradient_and_divergence = |axis: usize| {
            let of_tests = Functions::new(chain.average(&tests, |point, other| rate(point, other)[axis]), gpu)?;
            let divergence = functions.weighted_product(|point| measure[point], &of_tests)?;
            Ok((Functions::new(of_tests.subrows(0, count).to_owned(), gpu)?, divergence))
        };
        let (gradients, divergences) =
            Threads::Pool.map(0..3, gradient_and_divergence).into_iter().collect::<Result<_>>()?;
        Ok(Self {
            gradients,
            divergences,
            measure,
            averages: Functions::new(chain.average(&functions, |_, _| 1.0), gpu)?,
            metric: points
                .clone()
                .map(|point| chain.row(point).iter().map(|entry| covariance(point, entry)).sum())
                .collect(),
            component_count: modes.values.iter().filter(|value| **value == 0.0).count(),
            functions,
            chain,
            solve,
        })
    }

    /// `<weight a_k b_l>`.
    pub fn mean_product(&self, a: &Functions, weight: impl Fn(usize) -> f64, b: &Functions) -> Result<Mat<f64>> {
        a.weighted_product(|point| self.measure[point] * weight(point), b)
    }

    /// `<weight Gamma(phi_k, phi_l)>`, as the mean of the squares less the square of the means.
    pub fn mean_gamma(&self, weight: impl Fn(usize) -> f64) -> Result<Mat<f64>> {
        let rates: Vec<f64> = (0..self.measure.len())
            .map(|point| self.measure[point] * weight(point) / (2.0 * self.chain.times[point]))
            .collect();
        let column_weights = self.chain.apply_transpose(&rates);
        let mean_of_squares = self.functions.weighted_product(|point| column_weights[point], &self.functions)?;
        Ok(mean_of_squares - self.averages.weighted_product(|point| rates[point], &self.averages)?)
    }

    /// The Gram matrix of the basis forms, and the matrix of their curl energy.
    fn gram_and_curl(&self) -> Result<(Mat<f64>, Mat<f64>)> {
        let phi = &self.functions;
        let count = phi.nrows();
        let axis_pairs = (0..3).flat_map(|a| (0..=a).map(move |b| (a, b)));
        let blocks = Threads::Pool.map(axis_pairs.clone(), |(a, b)| {
            let metric = |point: usize| self.metric[point].col(a)[b];
            let gram_block = self.mean_product(phi, metric, phi)?;
            let curl_block =
                self.mean_gamma(metric)? - self.mean_product(&self.gradients[b], |_| 1.0, &self.gradients[a])?;
            anyhow::Ok((gram_block, curl_block))
        });

        let mut gram = Mat::zeros(3 * count, 3 * count);
        let mut curl = Mat::zeros(3 * count, 3 * count);
        for ((a, b), pair) in axis_pairs.zip(blocks) {
            let (gram_block, curl_block) = pair?;
            for (whole, block) in [(&mut gram, gram_block), (&mut curl, curl_block)] {
                whole.submatrix_mut(a * count, b * count, count, count).copy_from(&block);
                whole.submatrix_mut(b * count, a * count, count, count).copy_from(block.transpose());
            }
        }
        Ok((gram, curl))
    }

    /// The eigenvalues of the Hodge Laplacian on 1-forms in rising order, and a column of coefficients for each.
    pub fn form_spectrum(&self) -> Result<(Vec<f64>, Mat<f64>)> {
        let count = self.functions.nrows();
        let (gram, curl) = self.gram_and_curl()?;
        let mut divergence = Mat::zeros(3 * count, self.divergences[0].ncols());
        for (axis, block) in self.divergences.iter().enumerate() {
            divergence.subrows_mut(axis * count, count).copy_from(block);
        }

        // The basis forms are redundant, so the problem is solved in an orthonormal basis of their span.
        let (norms, directions) = symmetric_eigen(gram.as_ref())?;
        let first = norms.partition_point(|norm| *norm <= MIN_SQUARED_NORM);
        let basis = Mat::from_fn(3 * count, norms.len() - first, |row, column| {
            directions[(row, first + column)] / norms[first + column].sqrt()
        });
        let (values, vectors) =
            symmetric_eigen((basis.transpose() * (&divergence * divergence.transpose() + curl) * &basis).as_ref())?;
        Ok((values, basis * vectors))
    }

    /// A figure in proportion to how far the kernel's width lifts a harmonic form's eigenvalue.
    /// A neighbourhood on a curved surface is not flat, and that looks like curl.
    pub fn curvature_bias(&self) -> f64 {
        let bias_at = |(metric, time): (&DMat3, &f64)| {
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *metric;
            let thickness = metric.determinant() / (y.cross(z).x + z.cross(x).y + x.cross(y).z).max(f64::MIN_POSITIVE);
            thickness * thickness / time
        };
        let biases = self.metric.iter().zip(&self.chain.times).map(bias_at);
        biases.zip(&self.measure).map(|(bias, weight)| bias * weight).sum()
    }

    /// A form's factors of `dx`, `dy` and `dz` at each point.
    pub fn components(&self, coefficients: ColRef<f64>) -> Vec<DVec3> {
        let count = self.functions.nrows();
        let [x, y, z] = [0, 1, 2].map(|axis| self.functions.transpose() * coefficients.subrows(axis * count, count));
        (0..self.measure.len()).map(|point| DVec3::new(x[point], y[point], z[point])).collect()
    }
}
