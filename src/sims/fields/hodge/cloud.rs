//! The harmonic 1-forms of a point cloud, and angles round its holes, by diffusion geometry (Jones 2024).
//!
//! No mesh is built. A form counts as harmonic where its eigenvalue is well below the *spectral gap*: the lowest
//! eigenvalue of a function that is not constant. On a surface, only harmonic forms lie below that.

use std::f32::consts::PI;
use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::DVec3;
use serde_json::json;

use super::calculus::Calculus;
use super::circular::circular_coordinates;
use crate::gpu::{Gpu, Pending};
use crate::model::{
    FieldInfo, FieldKind, Metrics, PanelInfo, Params, Plot, PlotKind, RunDescription, Scene, Span, State, Task,
    ViewInfo,
};
use crate::numerics::Threads;
use crate::sims::fields::domain::Domain;
use crate::sims::fields::load;
use crate::sims::fields::one_shot::{GpuProblem, OneShot, Problem, Solution, VertexField, vector_field_info};

const MIN_POINTS: usize = 100;
/// Under this many points, harmonic forms do not stand clearly apart in the spectrum.
const RELIABLE_POINTS: usize = 1000;
/// A form counts as harmonic where its eigenvalue is under this fraction of the spectral gap.
const HARMONIC_FRACTION: f64 = 0.6;
/// An eigenvalue within these fractions of the spectral gap makes the count of harmonic forms uncertain.
const DOUBTFUL_FRACTIONS: std::ops::Range<f64> = 0.5..0.7;
/// The limit on [`Calculus::curvature_bias`], over the spectral gap. A torus beyond it loses a harmonic form.
const MAX_CURVATURE_BIAS: f64 = 0.12;
/// An eigenvalue under this fraction of the highest is rounding noise.
const NOISE_FRACTION: f64 = 1e-7;
const SHOWN_EIGENVALUES: usize = 12;

const FORMS: [(&str, &str); 4] =
    [("form_1", "Form 1"), ("form_2", "Form 2"), ("form_3", "Form 3"), ("form_4", "Form 4")];
const ANGLES: [(&str, &str); 4] =
    [("angle_1", "Angle 1"), ("angle_2", "Angle 2"), ("angle_3", "Angle 3"), ("angle_4", "Angle 4")];

/// A solution that was found while the scene opened, since the number of fields depends on it.
struct Precomputed {
    fields: Vec<VertexField>,
    metrics: Metrics,
}

impl Problem for Precomputed {
    fn solve(&self, _: &Domain, _: &Params, _: Threads) -> Solution {
        Solution { fields: self.fields.clone(), series_values: Vec::new() }
    }

    fn gpu_unavailable_reason(&self, _: &Gpu) -> Option<String> {
        None
    }

    fn on_gpu(self: Arc<Self>, _: &Gpu, _: &Domain) -> Result<Arc<dyn GpuProblem>> {
        Ok(self)
    }

    fn metrics(&self, _: &Domain, _: &State, _: &Params) -> Metrics {
        self.metrics.clone()
    }
}

impl GpuProblem for Precomputed {
    fn solve(self: Arc<Self>, domain: &Domain, params: &Params) -> Pending<Solution> {
        Pending::ready(Problem::solve(&*self, domain, params, Threads::One))
    }
}

pub fn build(domain: Domain, scene: &Scene, task: &Task) -> Result<OneShot> {
    let name = load::surface_name(scene);
    let points = domain.vertices();
    ensure!(
        points >= MIN_POINTS,
        "{name} has {points} points, too few to show a shape; Hodge needs {MIN_POINTS}, and {RELIABLE_POINTS} to be sure"
    );

    let calculus = Calculus::new(&domain.repaired.mesh, &scene.params, task)?;
    let parts = calculus.component_count;
    let count = calculus.functions.nrows();
    ensure!(2 * parts < count, "{name} falls into {parts} parts or more, too many for Hodge; set largest_part=true");

    let (values, coefficients) = calculus.form_spectrum()?;
    let stiffness = calculus.mean_gamma(|_| 1.0)?;
    let spectral_gap = stiffness[(parts, parts)];
    ensure!(
        spectral_gap > NOISE_FRACTION * stiffness[(count - 1, count - 1)],
        "{name} has parts that barely touch, so its spectrum is lost in rounding; cut out one part, or fill the gaps"
    );
    let dimension = values.iter().filter(|&&value| value < HARMONIC_FRACTION * spectral_gap).count();
    let is_certain = points >= RELIABLE_POINTS
        && parts == 1
        && calculus.curvature_bias() < MAX_CURVATURE_BIAS * spectral_gap
        && !values.iter().any(|value| DOUBTFUL_FRACTIONS.contains(&(value / spectral_gap)));

    task.begin("Finding circular coordinates")?;
    let forms: Vec<_> =
        coefficients.col_iter().take(dimension.clamp(2, FORMS.len())).map(|form| calculus.components(form)).collect();
    let angles = circular_coordinates(&calculus, &forms[..dimension.min(forms.len())], &stiffness, spectral_gap)?;

    let in_file_units = |eigenvalue: &f64| eigenvalue / domain.repaired.scale.powi(2);
    let eigenvalues = values.iter().take(SHOWN_EIGENVALUES.max(dimension + 2)).map(in_file_units).collect();
    let spectrum = FormSpectrum { eigenvalues, harmonic_dimension: dimension, is_certain };
    let mut description = description(&domain, &spectrum, angles.len(), forms.len());
    description.input.notes.push(calculus.solve.note());
    let mut metrics = Metrics::from_iter([
        ("harmonic_dimension".into(), json!(dimension)),
        ("is_certain".into(), json!(is_certain)),
        ("eigenvalues".into(), json!(spectrum.eigenvalues)),
        ("lowest_function_eigenvalue".into(), json!(in_file_units(&spectral_gap))),
    ]);
    metrics.extend(calculus.solve.metrics());

    let tangent_vectors = |form: &Vec<DVec3>| {
        VertexField::Vectors(
            form.iter().zip(&calculus.metric).map(|(form, metric)| (*metric * *form).as_vec3()).collect(),
        )
    };
    let fields = angles.into_iter().map(VertexField::Scalars).chain(forms.iter().map(tangent_vectors)).collect();
    Ok(OneShot::new(domain, Arc::new(Precomputed { fields, metrics }), description))
}

/// The low end of the spectrum of 1-forms, as it is shown to the user.
struct FormSpectrum {
    /// In the inverse square of the file's unit.
    eigenvalues: Vec<f64>,
    harmonic_dimension: usize,
    is_certain: bool,
}

fn description(domain: &Domain, spectrum: &FormSpectrum, angle_count: usize, form_count: usize) -> RunDescription {
    let dimension = spectrum.harmonic_dimension;
    let angle_info = |&(name, label)| FieldInfo { name, label, unit: "rad", kind: FieldKind::Cyclic, range: [-PI, PI] };
    let angles = ANGLES[..angle_count].iter().map(angle_info);
    let forms = FORMS[..form_count].iter().copied().map(vector_field_info);
    let base = domain.description();
    let mut description = RunDescription {
        fields: angles.chain(forms).collect(),
        view: ViewInfo {
            finding: Some(format!(
                "Independent harmonic forms: {dimension}{}.",
                if spectrum.is_certain { "" } else { ", but the count is uncertain" }
            )),
            ..base.view
        },
        panels: PanelInfo {
            plots: vec![Plot {
                title: "Spectrum of 1-forms; the harmonic ones are marked",
                kind: PlotKind::Bars { values: spectrum.eigenvalues.clone(), highlighted: dimension, chosen_by: None },
                span: Span::Whole,
            }],
            ..base.panels
        },
        ..base
    };
    if !spectrum.is_certain {
        description.input.warnings.push(format!(
            "the count of {dimension} harmonic forms is uncertain: it needs {RELIABLE_POINTS} points or more, \
             in one part and close enough to follow its curves, and a clear gap in the spectrum"
        ));
    }
    description
}
