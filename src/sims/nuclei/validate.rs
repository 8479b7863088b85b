//! The validation cases of nuclei, and what those of the two solvers share.

use std::sync::Arc;

use anyhow::Result;

use super::outcome::Outcome;
use super::{MAX_STEPS, axial, spherical};
use crate::gpu::{Bind, Precision, Read};
use crate::model::shared_params::PRECISION;
use crate::model::{Goal, Setup, State};
use crate::numerics::random::uniform_signed;
use crate::select::Backend;
use crate::validation::{Case, Check, TestHarness, Validation, largest_error};

/// The cases of `tandem validate`.
pub static CASES: &[Case] = &[
    Case::new("nucleus", spherical::validate::nucleus),
    Case::new("nuclide-chart", spherical::validate::chart),
    Case::new("deformed-nucleus", axial::validate::light_nuclei),
    Case::long("deformed-chart", axial::validate::chart),
    Case::new("f64-functions", f64_functions),
];

/// Iterates from the start until every nucleus has finished.
pub fn solve<S: Setup>(
    validation: &Validation,
    harness: &TestHarness<S>,
    backend: Backend,
    precision: Precision,
) -> Result<State> {
    let mut params = harness.params.clone();
    params.set(PRECISION.key(), if precision == Precision::Single { "f32" } else { "best" })?;
    Ok(TestHarness::new(Arc::clone(&harness.setup), &params).run(validation, backend, Goal::steps(MAX_STEPS))?.0)
}

/// The CPU, and the GPU in each precision that it has.
pub fn backends_and_precisions(validation: &Validation, with_gpu: bool) -> Vec<(Backend, Precision)> {
    let cpu = validation.backends.iter().copied().find(|&backend| backend != Backend::Gpu).unwrap_or(Backend::Parallel);
    let mut pairs = vec![(cpu, Precision::Double)];
    if with_gpu && let Some(gpu) = validation.gpu {
        if gpu.best_precision() == Precision::Double {
            pairs.push((Backend::Gpu, Precision::Double));
        }
        pairs.push((Backend::Gpu, Precision::Single));
    }
    pairs
}

/// Checks the GPU's binding energies against the CPU's.
pub fn agreement(name: &str, precision: Precision, cpu: &[Outcome], gpu: &[Outcome]) -> Check {
    let tolerance = if precision == Precision::Double { 1e-6 } else { 0.05 };
    let error = largest_error(cpu.iter().zip(gpu).map(|(cpu, gpu)| gpu.binding() - cpu.binding()));
    let name = format!("{name}, {}: binding against the CPU's, MeV", precision.name());
    Check::error(&name, Backend::Gpu, error, tolerance, "the CPU")
}

/// Checks the shaders' own `exp`, `log`, `pow` and `cbrt`, where the adapter has `f64`.
pub fn f64_functions(validation: &Validation) -> Result<Vec<Check>> {
    const SAMPLE_COUNT: u32 = 20_000;
    let Some(gpu) = validation.gpu.filter(|gpu| gpu.has_f64()) else { return Ok(Vec::new()) };
    // Exponents from -430 to 20, densities from 1e-21 to 1e3, and powers from 0.05 to 1.
    let arguments = |index: u32| {
        let [exponent, decades, power] = [0, 1, 2].map(|argument| uniform_signed([1, 0], [index, argument]));
        [225.0 * exponent - 205.0, 10f64.powf(12.0 * decades - 9.0), 0.525 + 0.475 * power, 0.0]
    };
    let given: Vec<[f64; 4]> = (0..SAMPLE_COUNT).map(arguments).collect();

    let values = gpu.upload("arguments", &given)?;
    let count = gpu.upload("count", &[SAMPLE_COUNT])?;
    let kernel =
        gpu.kernel_in(Precision::Double, "nuclei/functions.wgsl", &[Bind::Uniform(&count), Bind::Output(&values)])?;
    let mut work = gpu.work("functions");
    work.each(&kernel, given.len());
    let found: Vec<[f64; 4]> = work
        .submit_and_read([Read::of::<[f64; 4]>(&values, given.len())], |[words]| Precision::Double.decode(&words))
        .wait()?;

    let exact = |&[exponent, x, power, _]: &[f64; 4]| [exponent.exp(), x.ln(), x.powf(power), x.cbrt()];
    let check = |(index, name): (usize, &str)| {
        let error =
            largest_error(given.iter().zip(&found).map(|(given, found)| found[index] / exact(given)[index] - 1.0));
        Check::error(&format!("{name}, worst relative error"), Backend::Gpu, error, 1e-14, "Rust's standard library")
    };
    Ok(["exp", "log", "pow", "cbrt"].into_iter().enumerate().map(check).collect())
}
