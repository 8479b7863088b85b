//! The validation cases: nuclei against published results, and the GPU against the CPU.

use std::sync::Arc;

use anyhow::Result;

use super::nuclide::{self, MEASURED_COUNT, NEUTRONS, Nuclide, PROTONS};
use super::nuclide_set::NuclideSet;
use super::params;
use super::results::charge_radius;
use super::state::{MAX_ITERATIONS, NucleiState, Outcome, Status};
use crate::gpu::{Bind, Precision, Read};
use crate::model::shared_params::PRECISION;
use crate::model::{Goal, Params, State};
use crate::numerics::random::uniform_signed;
use crate::select::Backend;
use crate::validation::{Case, Check, TestHarness, Validation, largest_error};

/// The cases of `tandem validate`.
pub static CASES: &[Case] =
    &[Case::new("nucleus", nucleus), Case::new("nuclide-chart", chart), Case::new("f64-functions", f64_functions)];

const CARLSON: &str = "Carlson et al., arXiv:2209.03257";

/// The published figures of one nucleus.
struct Published {
    /// The numbers of protons and of neutrons.
    counts: [u32; 2],
    /// In MeV.
    binding: f64,
    /// The radii of the neutrons, the protons and the charge, in fm.
    radii: [f64; 3],
}

const SLY4: [Published; 6] = [
    Published { counts: [8, 8], binding: 128.4942, radii: [2.6614, 2.6863, 2.8029] },
    Published { counts: [20, 20], binding: 344.2506, radii: [3.3722, 3.4197, 3.5121] },
    Published { counts: [20, 28], binding: 417.8987, radii: [3.6064, 3.4529, 3.5444] },
    Published { counts: [28, 28], binding: 483.3455, radii: [3.6473, 3.7019, 3.7873] },
    Published { counts: [50, 82], binding: 1103.5152, radii: [4.8908, 4.6694, 4.7374] },
    Published { counts: [82, 126], binding: 1635.6312, radii: [5.6175, 5.4577, 5.5160] },
];
const SKM_STAR: [Published; 1] = [Published { counts: [8, 8], binding: 127.7226, radii: [2.6696, 2.6948, 2.8110] }];

/// A chart of these `nuclides`, with `settings` as pairs of a parameter's key and its value.
pub fn chart_harness(nuclides: Vec<Nuclide>, settings: &[(&str, &str)]) -> Result<TestHarness<NuclideSet>> {
    let mut params = Params::defaults(&params::CHART);
    for (key, text) in settings {
        params.set(key, text)?;
    }
    let is_chart = true;
    Ok(TestHarness::new(Arc::new(NuclideSet::new(nuclides, is_chart, &params)), &params))
}

/// Iterates from the start until every nucleus has finished.
pub fn solve(
    validation: &Validation,
    harness: &TestHarness<NuclideSet>,
    backend: Backend,
    precision: Precision,
) -> Result<State> {
    let mut params = harness.params.clone();
    params.set(PRECISION.key(), if precision == Precision::Single { "f32" } else { "best" })?;
    Ok(TestHarness::new(Arc::clone(&harness.setup), &params)
        .run(validation, backend, Goal::steps(MAX_ITERATIONS as u64))?
        .0)
}

/// The CPU, and the GPU in each precision that it has.
fn backends_and_precisions(validation: &Validation, with_gpu: bool) -> Vec<(Backend, Precision)> {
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
fn agreement(name: &str, precision: Precision, cpu: &[Outcome], gpu: &[Outcome]) -> Check {
    let tolerance = if precision == Precision::Double { 1e-6 } else { 0.05 };
    let error = largest_error(cpu.iter().zip(gpu).map(|(cpu, gpu)| gpu.binding() - cpu.binding()));
    let name = format!("{name}, {}: binding against the CPU's, MeV", precision.name());
    Check::error(&name, Backend::Gpu, error, tolerance, "the CPU")
}

/// Checks closed-shell nuclei against published energies and radii, with both forces.
pub fn nucleus(validation: &Validation) -> Result<Vec<Check>> {
    /// Three nuclei with pairing, which have no published figures, join the comparison of the backends.
    const OPEN_SHELLS: [[u32; 2]; 3] = [[20, 24], [50, 70], [92, 146]];
    let mut checks = Vec::new();
    for (name, force, published) in [("SLy4", "sly4", &SLY4[..]), ("SkM*", "skms", &SKM_STAR[..])] {
        let counts = published.iter().map(|row| row.counts).chain(OPEN_SHELLS);
        let harness =
            chart_harness(counts.map(|[z, n]| Nuclide::new(z, n)).collect(), &[(params::FORCE.key(), force)])?;
        let serial = solve(validation, &harness, Backend::Serial, Precision::Double)?;
        let parallel = solve(validation, &harness, Backend::Parallel, Precision::Double)?;
        checks.push(Check::same_bits(Backend::Parallel, &serial, &parallel));

        // A few nuclei are quick even on a software adapter, so the GPU is checked whichever backends were asked for.
        let with_gpu = true;
        for (backend, precision) in backends_and_precisions(validation, with_gpu) {
            let outcomes = NucleiState::of(&solve(validation, &harness, backend, precision)?).outcomes();
            let pairs = || outcomes.iter().zip(published);
            let binding = largest_error(pairs().map(|(outcome, row)| outcome.binding() - row.binding));
            let radius = largest_error(pairs().flat_map(|(outcome, row)| {
                let found = [outcome.radii[NEUTRONS], outcome.radii[PROTONS], charge_radius(outcome)];
                found.into_iter().zip(row.radii).map(|(found, expected)| found - expected)
            }));

            let title = format!("{name}, {}: worst", precision.name());
            let tolerance = if precision == Precision::Double { 0.1 } else { 0.15 };
            checks.push(Check::error(&format!("{title} binding, MeV"), backend, binding, tolerance, CARLSON));
            checks.push(Check::error(&format!("{title} radius, fm"), backend, radius, 0.002, CARLSON));
            if backend == Backend::Gpu {
                checks.push(agreement(name, precision, &NucleiState::of(&serial).outcomes(), &outcomes));
            }
        }
    }
    Ok(checks)
}

pub fn chart(validation: &Validation) -> Result<Vec<Check>> {
    chart_sample(validation, MEASURED_COUNT)
}

/// Checks that `count` of the measured nuclei all converge, and alike on the CPU and the GPU.
pub fn chart_sample(validation: &Validation, count: usize) -> Result<Vec<Check>> {
    let harness = chart_harness(nuclide::measured_nuclides(count), &[])?;
    let mut checks = Vec::new();
    let mut on_cpu = Vec::new();
    for (backend, precision) in backends_and_precisions(validation, validation.backends.contains(&Backend::Gpu)) {
        let outcomes = NucleiState::of(&solve(validation, &harness, backend, precision)?).outcomes();
        let failures = outcomes.iter().filter(|outcome| outcome.status() != Status::Converged).count();
        let name = format!("{count} nuclei, {}: not converged", precision.name());
        checks.push(Check::error(&name, backend, failures as f64, 0.0, "self-consistency"));
        match backend {
            Backend::Gpu => checks.push(agreement(&format!("{count} nuclei"), precision, &on_cpu, &outcomes)),
            Backend::Serial | Backend::Parallel => on_cpu = outcomes,
        }
    }
    Ok(checks)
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
