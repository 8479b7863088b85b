//! The validation cases of spheres: nuclei against published results, and the GPU against the CPU.

use std::sync::Arc;

use anyhow::Result;

use super::nuclide_set::NuclideSet;
use super::state::NucleiState;
use crate::gpu::Precision;
use crate::model::Params;
use crate::select::Backend;
use crate::sims::nuclei::nuclide::{self, MEASURED_COUNT, NEUTRONS, Nuclide, PROTONS};
use crate::sims::nuclei::outcome::Status;
use crate::sims::nuclei::params;
use crate::sims::nuclei::validate::{agreement, backends_and_precisions, solve};
use crate::validation::{Check, TestHarness, Validation, largest_error};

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
                let found = [outcome.radii[NEUTRONS], outcome.radii[PROTONS], outcome.charge_radius()];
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
