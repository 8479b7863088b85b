//! The validation cases of deformed nuclei: against HFBTHO, against the measured masses, and the GPU against the CPU.

use std::sync::Arc;

use anyhow::Result;

use super::deformed_set::DeformedSet;
use super::fields::AxialOutcome;
use crate::gpu::Precision;
use crate::model::{Params, State, Task};
use crate::select::Backend;
use crate::sims::nuclei::nuclide::{MEASURED_COUNT, Nuclide, measured_nuclides};
use crate::sims::nuclei::outcome::Outcome;
use crate::sims::nuclei::validate::{agreement, backends_and_precisions, solve};
use crate::sims::nuclei::{params, summary};
use crate::validation::{Check, TestHarness, Validation, largest_error};

const HFBTHO: &str = "HFBTHO 2.00d";

/// A nucleus as HFBTHO 2.00d gives it (Stoitsov et al., Comput. Phys. Commun. 184, 1592, 2013), in 12 shells of the
/// spherical basis and with no pairing.
pub struct Reference {
    pub force: &'static str,
    /// The numbers of protons and of neutrons.
    pub counts: [u32; 2],
    /// The beta2 that it starts from.
    pub start: f64,
    /// In MeV.
    pub binding: f64,
    pub deformation: f64,
    /// The radii of the neutrons and of the protons, in fm.
    pub radii: [f64; 2],
}

pub const fn reference(
    force: &'static str,
    counts: [u32; 2],
    [start, binding, deformation]: [f64; 3],
    radii: [f64; 2],
) -> Reference {
    Reference { force, counts, start, binding, deformation, radii }
}

const LIGHT_NUCLEI: [Reference; 7] = [
    reference("sly4", [8, 8], [0.0, 128.450, 0.0], [2.6589, 2.6825]),
    reference("sly4", [10, 10], [0.3, 157.184, 0.3891], [2.9031, 2.9327]),
    reference("sly4", [12, 12], [0.3, 195.642, 0.4017], [3.0165, 3.0490]),
    reference("sly4", [14, 14], [-0.3, 234.492, -0.2657], [3.0727, 3.1092]),
    reference("sly4", [24, 24], [0.3, 410.524, 0.2753], [3.5809, 3.6328]),
    reference("sly4", [20, 28], [0.0, 417.585, 0.0], [3.6081, 3.4559]),
    reference("skms", [12, 12], [0.3, 197.051, 0.3887], [2.9990, 3.0319]),
];

/// A chart of these `nuclides`, with `settings` as pairs of a parameter's key and its value.
pub fn chart_harness(nuclides: Vec<Nuclide>, settings: &[(&str, &str)]) -> Result<TestHarness<DeformedSet>> {
    let mut params = Params::defaults(&params::DEFORMED_NUCLEUS);
    for (key, text) in settings {
        params.set(key, text)?;
    }
    let is_chart = true;
    Ok(TestHarness::new(Arc::new(DeformedSet::new(nuclides, is_chart, &params, &Task::default())?), &params))
}

/// Each nucleus's lowest shape.
pub fn lowest_outcomes(harness: &TestHarness<DeformedSet>, state: &State) -> Vec<AxialOutcome> {
    (0..harness.setup.nuclides.len()).map(|nucleus| harness.setup.lowest(nucleus, state).outcome).collect()
}

fn base_outcomes(outcomes: &[AxialOutcome]) -> Vec<Outcome> {
    outcomes.iter().map(|outcome| outcome.base).collect()
}

/// Checks light nuclei against HFBTHO, and a paired one on the GPU against the CPU.
pub fn light_nuclei(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = against_hfbtho(validation, &LIGHT_NUCLEI)?;

    let harness = chart_harness(vec![Nuclide::new(24, 26)], &[(params::SHELLS.key(), "8")])?;
    let serial = solve(validation, &harness, Backend::Serial, Precision::Double)?;
    let parallel = solve(validation, &harness, Backend::Parallel, Precision::Double)?;
    checks.push(Check::same_bits(Backend::Parallel, &serial, &parallel));
    let with_gpu = true;
    for (backend, precision) in backends_and_precisions(validation, with_gpu).into_iter().skip(1) {
        let on_gpu = solve(validation, &harness, backend, precision)?;
        let [cpu, gpu] = [&serial, &on_gpu].map(|state| base_outcomes(&lowest_outcomes(&harness, state)));
        checks.push(agreement("50Cr with pairing", precision, &cpu, &gpu));
    }
    Ok(checks)
}

/// Checks the binding energies, the shapes and the radii of some `references` on the CPU, and on any GPU.
pub fn against_hfbtho(validation: &Validation, references: &[Reference]) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    let mut on_cpu = Vec::new();
    let with_gpu = true;
    for (backend, precision) in backends_and_precisions(validation, with_gpu) {
        let mut outcomes = Vec::new();
        for Reference { force, counts: [protons, neutrons], start, .. } in references {
            let start = start.to_string();
            let settings = [("force", *force), ("beta", &start), ("pairing", "false"), ("basis", "spherical")];
            let harness = chart_harness(vec![Nuclide::new(*protons, *neutrons)], &settings)?;
            outcomes.extend(lowest_outcomes(&harness, &solve(validation, &harness, backend, precision)?));
        }

        let pairs = || outcomes.iter().zip(references);
        let binding = largest_error(pairs().map(|(found, expected)| found.base.binding() - expected.binding));
        let deformation = largest_error(pairs().map(|(found, expected)| found.deformation - expected.deformation));
        let radius =
            largest_error(pairs().flat_map(|(found, expected)| {
                [0, 1].map(|species| found.base.radii[species] - expected.radii[species])
            }));
        let title = format!("{} nuclei, {}: worst", references.len(), precision.name());
        checks.push(Check::error(&format!("{title} binding, MeV"), backend, binding, 0.1, HFBTHO));
        checks.push(Check::error(&format!("{title} beta2"), backend, deformation, 0.005, HFBTHO));
        checks.push(Check::error(&format!("{title} radius, fm"), backend, radius, 0.003, HFBTHO));
        match backend {
            Backend::Gpu => checks.push(agreement("Without pairing", precision, &on_cpu, &base_outcomes(&outcomes))),
            Backend::Serial | Backend::Parallel => on_cpu = base_outcomes(&outcomes),
        }
    }
    Ok(checks)
}

/// Checks that all measured nuclei converge, near to their measured masses, and alike on the CPU and the GPU.
pub fn chart(validation: &Validation) -> Result<Vec<Check>> {
    const MAX_RMS_DIFFERENCE: f64 = 5.5;
    let harness = chart_harness(measured_nuclides(MEASURED_COUNT), &[])?;
    let mut checks = Vec::new();
    let mut on_cpu = Vec::new();
    for (backend, precision) in backends_and_precisions(validation, validation.backends.contains(&Backend::Gpu)) {
        let state = solve(validation, &harness, backend, precision)?;
        let nuclei = harness.setup.all_solved(&state);
        let title = format!("{MEASURED_COUNT} nuclei, {}", precision.name());
        let failures = (nuclei.len() - summary::converged(&nuclei).count()) as f64;
        checks.push(Check::error(&format!("{title}: not converged"), backend, failures, 0.0, "self-consistency"));
        let rms = summary::rms_difference(&nuclei);
        checks.push(Check::error(
            &format!("{title}: rms difference, MeV"),
            backend,
            rms,
            MAX_RMS_DIFFERENCE,
            "AME2020",
        ));

        let outcomes: Vec<Outcome> = nuclei.iter().map(|solved| solved.outcome).collect();
        match backend {
            Backend::Gpu => checks.push(agreement(&format!("{MEASURED_COUNT} nuclei"), precision, &on_cpu, &outcomes)),
            Backend::Serial | Backend::Parallel => on_cpu = outcomes,
        }
    }
    Ok(checks)
}
