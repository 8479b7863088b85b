//! The harmonic 1-forms of a point cloud, by diffusion geometry (Jones 2024). No mesh is built.
//!
//! `Gamma(f, g)` is the chain's covariance of two functions per unit of time: the inner product of their gradients.
//! A 1-form is a sum of `phi_k dx_a` over the lowest functions `phi` and the three axes, numbered `a * count + k`.
//! `<f>` is a mean over the chain's stationary measure.

use std::f32::consts::PI;

use anyhow::{Result, ensure};
use faer::{ColRef, Mat};
use glam::{DMat3, DVec3};
use serde_json::json;

use super::circular::circular_coordinates;
use super::diffusion_map::DiffusionMap;
use super::vector_field;
use crate::geometry::Mesh;
use crate::model::{FieldInfo, FieldKind, Metrics, Outline, Params, Plot, PlotKind, Scene, Span, Task};
use crate::numerics::Threads;
use crate::numerics::eigen::{lowest_modes, symmetric_eigen};
use crate::sims::fields::domain::Domain;
use crate::sims::fields::load;
use crate::sims::fields::one_shot::{Field, OneShot, Problem, Solution};

/// Forms are built from so many functions.
const FUNCTIONS: usize = 64;
/// A ripple that all test functions of the divergence miss would pass for harmonic. In a small cloud the noise of
/// sampling hides it, and more tests would only add to that noise; so they grow with the cloud, up to twice as many.
const SMALL_CLOUD: usize = 4000;
const POINTS_PER_EXTRA_TEST: usize = 250;
const FEWEST_POINTS: usize = 100;
/// Under this many points the gap in the spectrum is weak.
const RELIABLE_POINTS: usize = 1000;
/// Sums of the basis with a smaller square norm than this point off the surface.
const LEAST_NORM: f64 = 1e-2;
/// On a surface, no form but a harmonic one lies below the lowest function that is not constant.
/// A form counts as harmonic under this share of that eigenvalue, and is in doubt within the range.
const HARMONIC_SHARE: f64 = 0.6;
const DOUBTFUL_SHARES: std::ops::Range<f64> = 0.5..0.7;
/// Over the same eigenvalue. A torus sampled more coarsely than this loses a harmonic form.
const MOST_BLUR: f64 = 0.12;
const SHOWN_EIGENVALUES: usize = 12;
const ON_THE_CPU: &str = "its eigenproblems take a direct solver in 64 bits";

const FORMS: [(&str, &str); 4] =
    [("form_1", "Form 1"), ("form_2", "Form 2"), ("form_3", "Form 3"), ("form_4", "Form 4")];
const ANGLES: [(&str, &str); 4] =
    [("angle_1", "Angle 1"), ("angle_2", "Angle 2"), ("angle_3", "Angle 3"), ("angle_4", "Angle 4")];

/// The functions and their gradients. Every matrix here has a column for each point.
pub struct Calculus {
    chain: DiffusionMap,
    measure: Vec<f64>,
    pub functions: Mat<f64>,
    /// `P phi`.
    averages: Mat<f64>,
    /// `Gamma(x_a, phi)`, for each axis.
    pub slopes: [Mat<f64>; 3],
    /// `Gamma(x_a, x_b)`, which projects onto the tangent plane.
    pub metric: Vec<DMat3>,
    /// `<phi_k Gamma(x_a, phi_l)>` for each axis, with l over the test functions.
    divergences: [Mat<f64>; 3],
    parts: usize,
}

/// `sum_i weight_i a_i b_i'`.
fn weighted_product(a: &Mat<f64>, weight: impl Fn(usize) -> f64, b: &Mat<f64>) -> Mat<f64> {
    let weights = faer::Col::from_fn(a.ncols(), weight);
    a * weights.as_diagonal() * b.transpose()
}

impl Calculus {
    fn new(cloud: &Mesh, task: &Task) -> Result<Self> {
        task.begin("Tuning the kernel")?;
        let chain = DiffusionMap::new(cloud);
        task.begin("Finding the functions")?;
        let laplacian = chain.laplacian();
        let count = FUNCTIONS.min(cloud.positions.len() / 4);
        let extra_tests = count.min(cloud.positions.len().saturating_sub(SMALL_CLOUD) / POINTS_PER_EXTRA_TEST);
        let modes = lowest_modes(&laplacian, count + extra_tests, &task.progress())?;
        task.begin("Summing over the points")?;
        let (total, points) = (laplacian.area(), 0..cloud.positions.len());
        let tests = modes.vectors.transpose() * faer::Scale(total.sqrt());
        let functions = tests.subrows(0, count).to_owned();
        let smoothed = |positions: &[DVec3]| -> Vec<DVec3> {
            points
                .clone()
                .map(|own| chain.row(own).iter().map(|&(other, chance)| chance * positions[other]).sum())
                .collect()
        };
        let positions = smoothed(&cloud.positions);
        let centres = smoothed(&positions);
        let rate = |own: usize, other: usize| (positions[other] - centres[own]) / (2.0 * chain.times[own]);
        let covariance = |own: usize, &(other, chance): &(usize, f64)| {
            let (offset, rate) = (positions[other] - centres[own], chance * rate(own, other));
            DMat3::from_cols(rate * offset.x, rate * offset.y, rate * offset.z)
        };
        let measure: Vec<f64> = laplacian.mass.iter().map(|mass| mass / total).collect();
        let test_slopes = Threads::Pool.map(0..3, |axis| chain.average(&tests, |own, other| rate(own, other)[axis]));
        Ok(Self {
            divergences: [0, 1, 2].map(|axis| weighted_product(&functions, |point| measure[point], &test_slopes[axis])),
            measure,
            averages: chain.average(&functions, |_, _| 1.0),
            slopes: [0, 1, 2].map(|axis| test_slopes[axis].subrows(0, functions.nrows()).to_owned()),
            metric: points.clone().map(|own| chain.row(own).iter().map(|entry| covariance(own, entry)).sum()).collect(),
            parts: modes.values.iter().filter(|value| **value == 0.0).count(),
            functions,
            chain,
        })
    }

    /// `<weight a_k b_l>`.
    pub fn mean_product(&self, a: &Mat<f64>, weight: impl Fn(usize) -> f64, b: &Mat<f64>) -> Mat<f64> {
        weighted_product(a, |point| self.measure[point] * weight(point), b)
    }

    /// `<weight Gamma(phi_k, phi_l)>`, as the mean of the squares less the square of the means.
    pub fn mean_gamma(&self, weight: impl Fn(usize) -> f64) -> Mat<f64> {
        let rates: Vec<f64> = (0..self.measure.len())
            .map(|point| self.measure[point] * weight(point) / (2.0 * self.chain.times[point]))
            .collect();
        let arrivals = self.chain.arrivals(&rates);
        weighted_product(&self.functions, |point| arrivals[point], &self.functions)
            - weighted_product(&self.averages, |point| rates[point], &self.averages)
    }

    /// The eigenvalues of the Hodge Laplacian on 1-forms in rising order, and a column of coefficients for each.
    fn form_spectrum(&self) -> Result<(Vec<f64>, Mat<f64>)> {
        let (phi, count) = (&self.functions, self.functions.nrows());
        let (mut gram, mut curl, mut divergence) = (
            Mat::zeros(3 * count, 3 * count),
            Mat::zeros(3 * count, 3 * count),
            Mat::zeros(3 * count, self.divergences[0].ncols()),
        );
        let axis_pairs = (0..3).flat_map(|a| (0..=a).map(move |b| (a, b)));
        let blocks = Threads::Pool.map(axis_pairs, |(a, b)| {
            let metric = |point: usize| self.metric[point].col(a)[b];
            (
                a,
                b,
                self.mean_product(phi, metric, phi),
                self.mean_gamma(metric) - self.mean_product(&self.slopes[b], |_| 1.0, &self.slopes[a]),
            )
        });
        for (a, b, gram_block, curl_block) in blocks {
            for (whole, block) in [(&mut gram, gram_block), (&mut curl, curl_block)] {
                whole.submatrix_mut(a * count, b * count, count, count).copy_from(&block);
                whole.submatrix_mut(b * count, a * count, count, count).copy_from(block.transpose());
            }
        }
        for (axis, block) in self.divergences.iter().enumerate() {
            divergence.subrows_mut(axis * count, count).copy_from(block);
        }
        let (norms, directions) = symmetric_eigen(gram.as_ref())?;
        let first = norms.partition_point(|norm| *norm <= LEAST_NORM);
        let basis = Mat::from_fn(3 * count, norms.len() - first, |row, column| {
            directions[(row, first + column)] / norms[first + column].sqrt()
        });
        let (values, vectors) =
            symmetric_eigen((basis.transpose() * (&divergence * divergence.transpose() + curl) * &basis).as_ref())?;
        Ok((values, basis * vectors))
    }

    /// In proportion to how far the kernel's width lifts a harmonic form's eigenvalue.
    /// A neighbourhood on a curved surface is not flat,
    /// and that looks like curl.
    fn blur(&self) -> f64 {
        let at = |(metric, time): (&DMat3, &f64)| {
            let DMat3 { x_axis: x, y_axis: y, z_axis: z } = *metric;
            let thickness = metric.determinant() / (y.cross(z).x + z.cross(x).y + x.cross(y).z).max(f64::MIN_POSITIVE);
            thickness * thickness / time
        };
        self.metric.iter().zip(&self.chain.times).map(at).zip(&self.measure).map(|(blur, share)| blur * share).sum()
    }

    /// A form's factors of `dx`, `dy` and `dz` at each point.
    fn components(&self, coefficients: ColRef<f64>) -> Vec<DVec3> {
        let count = self.functions.nrows();
        let [x, y, z] = [0, 1, 2].map(|axis| self.functions.transpose() * coefficients.subrows(axis * count, count));
        (0..self.measure.len()).map(|point| DVec3::new(x[point], y[point], z[point])).collect()
    }
}

/// All the work is done while the scene opens, since the fields that there are depend on it.
struct Found {
    fields: Vec<Field>,
    metrics: Metrics,
}

impl Problem for Found {
    fn solve(&self, _: &Domain, _: &Params, _: Threads) -> Solution {
        Solution { fields: self.fields.clone(), figures: Vec::new() }
    }

    fn metrics(&self) -> Metrics {
        self.metrics.clone()
    }
}

pub fn build(domain: Domain, scene: &Scene, task: &Task) -> Result<OneShot> {
    /// An eigenvalue under this share of the highest is noise.
    const ROUNDING: f64 = 1e-7;
    let (name, points) = (load::name(scene), domain.vertices());
    ensure!(
        points >= FEWEST_POINTS,
        "{name} has {points} points, too few to show a shape; Hodge needs {FEWEST_POINTS}, and {RELIABLE_POINTS} to be sure"
    );
    let calculus = Calculus::new(&domain.mended.mesh, task)?;
    let (parts, count) = (calculus.parts, calculus.functions.nrows());
    ensure!(2 * parts < count, "{name} falls into {parts} parts or more, too many for Hodge; set largest_part=true");
    let (values, coefficients) = calculus.form_spectrum()?;
    let energies = calculus.mean_gamma(|_| 1.0);
    let lowest_function = energies[(parts, parts)];
    ensure!(
        lowest_function > ROUNDING * energies[(count - 1, count - 1)],
        "{name} has parts that barely touch, so its spectrum is lost in rounding; cut out one part, or fill the gaps"
    );
    let dimension = values.iter().filter(|&&value| value < HARMONIC_SHARE * lowest_function).count();
    let is_certain = points >= RELIABLE_POINTS
        && parts == 1
        && calculus.blur() < MOST_BLUR * lowest_function
        && !values.iter().any(|value| DOUBTFUL_SHARES.contains(&(value / lowest_function)));

    task.begin("Finding circular coordinates")?;
    let forms: Vec<_> =
        coefficients.col_iter().take(dimension.clamp(2, FORMS.len())).map(|form| calculus.components(form)).collect();
    let angles = circular_coordinates(&calculus, &forms[..dimension.min(forms.len())], &energies, lowest_function)?;
    let arrows = |form: &Vec<DVec3>| {
        Field::Vectors(form.iter().zip(&calculus.metric).map(|(form, metric)| (*metric * *form).as_vec3()).collect())
    };
    let angle_field =
        |&(name, label)| FieldInfo { name, label, unit: "rad", kind: FieldKind::Cyclic, range: [-PI, PI] };

    let shown: Vec<f64> = values
        .iter()
        .take(SHOWN_EIGENVALUES.max(dimension + 2))
        .map(|value| value / domain.mended.scale.powi(2))
        .collect();
    let mut outline = Outline {
        fields: ANGLES[..angles.len()]
            .iter()
            .map(angle_field)
            .chain(FORMS[..forms.len()].iter().copied().map(vector_field))
            .collect(),
        plots: vec![Plot {
            title: "Spectrum of 1-forms; the harmonic ones are marked",
            kind: PlotKind::Bars { values: shown.clone(), highlighted: dimension, chosen_by: None },
            span: Span::Whole,
        }],
        finding: Some(format!(
            "Independent harmonic forms: {dimension}{}.",
            if is_certain { "" } else { ", but the count is uncertain" }
        )),
        ..domain.outline()
    };
    let doubt = format!(
        "the count of {dimension} harmonic forms is uncertain: it needs {RELIABLE_POINTS} points or more, \
             in one part and close enough to follow its curves, and a clear gap in the spectrum"
    );
    outline.warnings.extend((!is_certain).then_some(doubt));
    let metrics = Metrics::from_iter([
        ("harmonic_dimension".into(), json!(dimension)),
        ("is_certain".into(), json!(is_certain)),
        ("eigenvalues".into(), json!(shown)),
        ("lowest_function_eigenvalue".into(), json!(lowest_function / domain.mended.scale.powi(2))),
    ]);
    let fields = angles.into_iter().map(Field::Scalars).chain(forms.iter().map(arrows)).collect();
    Ok(OneShot::new(domain, Box::new(Found { fields, metrics }), outline, ON_THE_CPU))
}
