//! Nuclei against published results, and the GPU against the CPU.

use std::sync::Arc;

use anyhow::Result;

use super::basis::{NEUTRONS, PROTONS};
use super::nuclide::{self, MEASURED_COUNT, Nuclide};
use super::params;
use super::results::charge_radius;
use super::setup::Roster;
use super::state::{self, MOST_ITERATIONS, Outcome, Status};
use crate::gpu::{Bind, Precision, Read};
use crate::model::{Check, Goal, Lab, PRECISION, Params, Rig, State, largest_error};
use crate::numerics::random::signed_unit;
use crate::select::Backend;

const CARLSON: &str = "Carlson et al., arXiv:2209.03257";

/// Protons and neutrons, the binding energy, and the radii of the neutrons, the protons and the charge.
type Published = ([u32; 2], f64, [f64; 3]);

const SLY4: [Published; 6] = [
    ([8, 8], 128.4942, [2.6614, 2.6863, 2.8029]),
    ([20, 20], 344.2506, [3.3722, 3.4197, 3.5121]),
    ([20, 28], 417.8987, [3.6064, 3.4529, 3.5444]),
    ([28, 28], 483.3455, [3.6473, 3.7019, 3.7873]),
    ([50, 82], 1103.5152, [4.8908, 4.6694, 4.7374]),
    ([82, 126], 1635.6312, [5.6175, 5.4577, 5.5160]),
];
const SKM_STAR: [Published; 1] = [([8, 8], 127.7226, [2.6696, 2.6948, 2.8110])];

pub fn batch_rig(nuclides: Vec<Nuclide>, settings: &[(&str, &str)]) -> Result<Rig<Roster>> {
    let mut params = Params::defaults(&params::CHART);
    settings.iter().try_for_each(|(key, text)| params.set(key, text).map(drop))?;
    Ok(Rig::new(Arc::new(Roster::new(nuclides, true, &params)), &params))
}

pub fn solve(lab: &Lab, rig: &Rig<Roster>, backend: Backend, precision: Precision) -> Result<State> {
    let mut params = rig.params.clone();
    if precision == Precision::Single {
        params.set(PRECISION.key, precision.name())?;
    }
    Ok(Rig::new(Arc::clone(&rig.setup), &params).run(lab, backend, Goal::steps(MOST_ITERATIONS as u64))?.0)
}

/// The CPU, and the GPU in each precision that it has.
fn ways(lab: &Lab, with_gpu: bool) -> Vec<(Backend, Precision)> {
    let mut on_gpu =
        lab.gpu.filter(|_| with_gpu).map_or(Vec::new(), |gpu| vec![gpu.best_precision(), Precision::Single]);
    on_gpu.dedup();
    let cpu = lab.backends.iter().copied().find(|&backend| backend != Backend::Gpu).unwrap_or(Backend::Parallel);
    [(cpu, Precision::Double)]
        .into_iter()
        .chain(on_gpu.into_iter().map(|precision| (Backend::Gpu, precision)))
        .collect()
}

fn agreement(name: &str, precision: Precision, cpu: &[Outcome], gpu: &[Outcome]) -> Check {
    let tolerance = if precision == Precision::Double { 1e-6 } else { 0.05 };
    let error = largest_error(cpu.iter().zip(gpu).map(|(cpu, gpu)| gpu.binding() - cpu.binding()));
    let name = format!("{name}, {}: binding against the CPU's, MeV", precision.name());
    Check::error(&name, Backend::Gpu, error, tolerance, "the CPU")
}

pub fn nucleus(lab: &Lab) -> Result<Vec<Check>> {
    /// Three nuclei with pairing, which have no published figures, join the comparison of the backends.
    const OPEN_SHELLS: [[u32; 2]; 3] = [[20, 24], [50, 70], [92, 146]];
    let mut checks = Vec::new();
    for (name, force, published) in [("SLy4", "sly4", &SLY4[..]), ("SkM*", "skms", &SKM_STAR[..])] {
        let counts = published.iter().map(|row| row.0).chain(OPEN_SHELLS);
        let rig = batch_rig(counts.map(|[z, n]| Nuclide::new(z, n)).collect(), &[("force", force)])?;
        let [serial, parallel] =
            [Backend::Serial, Backend::Parallel].map(|backend| solve(lab, &rig, backend, Precision::Double));
        let serial = serial?;
        checks.push(Check::same_bits(Backend::Parallel, &serial, &parallel?));
        for (backend, precision) in ways(lab, true) {
            let outcomes = state::outcomes(&solve(lab, &rig, backend, precision)?);
            let pairs = || outcomes.iter().zip(published);
            let binding = largest_error(pairs().map(|(outcome, row)| outcome.binding() - row.1));
            let radius = largest_error(pairs().flat_map(|(outcome, row)| {
                let found = [outcome.radii[NEUTRONS], outcome.radii[PROTONS], charge_radius(outcome)];
                found.into_iter().zip(row.2).map(|(found, expected)| found - expected)
            }));
            let (title, tolerance) = (
                format!("{name}, {}: worst", precision.name()),
                if precision == Precision::Double { 0.1 } else { 0.15 },
            );
            checks.push(Check::error(&format!("{title} binding, MeV"), backend, binding, tolerance, CARLSON));
            checks.push(Check::error(&format!("{title} radius, fm"), backend, radius, 0.002, CARLSON));
            if backend == Backend::Gpu {
                checks.push(agreement(name, precision, &state::outcomes(&serial), &outcomes));
            }
        }
    }
    Ok(checks)
}

pub fn chart(lab: &Lab) -> Result<Vec<Check>> {
    part_of_chart(lab, MEASURED_COUNT)
}

pub fn part_of_chart(lab: &Lab, count: usize) -> Result<Vec<Check>> {
    let (rig, mut checks, mut on_cpu) = (batch_rig(nuclide::spread(count), &[])?, Vec::new(), Vec::new());
    for (backend, precision) in ways(lab, lab.backends.contains(&Backend::Gpu)) {
        let outcomes = state::outcomes(&solve(lab, &rig, backend, precision)?);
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

/// The shaders' own `exp`, `log`, `pow` and `cbrt`, where the adapter has `f64`.
pub fn functions(lab: &Lab) -> Result<Vec<Check>> {
    const SAMPLES: u32 = 20_000;
    let Some(gpu) = lab.gpu.filter(|gpu| gpu.has_f64()) else { return Ok(Vec::new()) };
    // Exponents from -430 to 20, densities from 1e-21 to 1e3, and powers from 0.05 to 1.
    let arguments = |index: u32| {
        let [exponent, decades, power] = [0, 1, 2].map(|part| signed_unit([1, 0], [index, part]));
        [225.0 * exponent - 205.0, 10f64.powf(12.0 * decades - 9.0), 0.525 + 0.475 * power, 0.0]
    };
    let given: Vec<[f64; 4]> = (0..SAMPLES).map(arguments).collect();
    let values = gpu.upload("arguments", &given)?;
    let kernel = gpu.kernel_in(Precision::Double, "nuclei/functions.wgsl", &[Bind::Output(&values)])?;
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
