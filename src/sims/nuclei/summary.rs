//! What is reported of nuclei, whichever solver they come from: rows, metrics, sentences and the chart's plots.

use serde::Serialize;
use serde_json::json;

use super::diagnosis::{Causes, ReportedStatus, problem};
use super::functional::ENERGY_TERMS;
use super::nuclide::{NEUTRONS, Nuclide, PROTONS};
use super::outcome::{Outcome, Status};
use crate::model::{Column, Metrics, Trace, TraceStyle, Verdict};

/// A nucleus, and what has been found for it so far.
#[derive(Clone, Copy)]
pub struct Solved<'a> {
    pub nuclide: &'a Nuclide,
    pub outcome: Outcome,
    /// The binding in MeV that the solver's basis is too small to give. It is NaN where that is not known.
    pub basis_correction: f64,
}

/// One nucleus's figures: a row of `nuclei.csv`, and the metrics of a single nucleus under these names.
#[derive(Serialize)]
struct Row<'a> {
    z: u32,
    n: u32,
    nucleus: &'a str,
    status: &'static str,
    iterations: u32,
    binding_mev: Option<f64>,
    measured_mev: Option<f64>,
    difference_mev: Option<f64>,
    proton_radius_fm: Option<f64>,
    neutron_radius_fm: Option<f64>,
    charge_radius_fm: Option<f64>,
    proton_fermi_mev: Option<f64>,
    neutron_fermi_mev: Option<f64>,
    pairing_mev: Option<f64>,
}

impl<'a> Solved<'a> {
    /// The binding energy with the basis's correction, less the measured one.
    pub fn difference(&self) -> f64 {
        self.outcome.binding() + self.basis_correction - self.nuclide.measured_binding
    }

    /// `value` as a figure to report. A nucleus that has no binding energy has no other figure either.
    pub fn if_known(&self, value: f64) -> Option<f64> {
        (value.is_finite() && self.outcome.binding().is_finite()).then_some(value)
    }

    fn row(&self) -> Row<'a> {
        let &Self { nuclide, ref outcome, .. } = self;
        Row {
            z: nuclide.counts[PROTONS],
            n: nuclide.counts[NEUTRONS],
            nucleus: &nuclide.name,
            status: ReportedStatus::of(outcome).name(),
            iterations: outcome.iterations as u32,
            binding_mev: self.if_known(outcome.binding()),
            measured_mev: nuclide.measured_binding.is_finite().then_some(nuclide.measured_binding),
            difference_mev: self.if_known(self.difference()),
            proton_radius_fm: self.if_known(outcome.radii[PROTONS]),
            neutron_radius_fm: self.if_known(outcome.radii[NEUTRONS]),
            charge_radius_fm: self.if_known(outcome.charge_radius()),
            proton_fermi_mev: self.if_known(outcome.fermi_levels[PROTONS]),
            neutron_fermi_mev: self.if_known(outcome.fermi_levels[NEUTRONS]),
            pairing_mev: self.if_known(outcome.pairing.iter().sum()),
        }
    }

    /// The nucleus's row of `nuclei.csv`, and the terms of its energy.
    pub fn metrics(&self) -> Metrics {
        let mut metrics = json!(self.row()).as_object().cloned().unwrap_or_default();
        if self.outcome.binding().is_finite() {
            for (name, term) in ENERGY_TERMS.iter().zip(self.outcome.terms) {
                metrics.insert(format!("{name}_mev"), json!(term));
            }
        }
        metrics
    }

    /// The panel's lines on a nucleus that has a binding energy so far.
    pub fn readings(&self) -> Vec<String> {
        if !self.outcome.binding().is_finite() {
            return Vec::new();
        }
        let [neutron, proton] = self.outcome.radii;
        let charge = self.outcome.charge_radius();
        vec![
            format!("Radii in fm: protons {proton:.3}, neutrons {neutron:.3}, charge {charge:.3}"),
            format!("Last change of density: {:.1e}", self.outcome.change),
        ]
    }
}

/// The columns of `nuclei.csv` that both solvers have.
pub fn columns(nuclei: &[Solved]) -> Vec<Column> {
    let rows: Vec<Row> = nuclei.iter().map(Solved::row).collect();
    vec![
        Column::new("z", "", rows.iter().map(|row| row.z as usize)),
        Column::new("n", "", rows.iter().map(|row| row.n as usize)),
        Column::new("nucleus", "", rows.iter().map(|row| row.nucleus.to_owned())),
        Column::new("status", "", rows.iter().map(|row| row.status.to_owned())),
        Column::new("iterations", "", rows.iter().map(|row| row.iterations as usize)),
        Column::new("binding_mev", "MeV", rows.iter().map(|row| row.binding_mev)),
        Column::new("measured_mev", "MeV", rows.iter().map(|row| row.measured_mev)),
        Column::new("difference_mev", "MeV", rows.iter().map(|row| row.difference_mev)),
        Column::new("proton_radius_fm", "fm", rows.iter().map(|row| row.proton_radius_fm)),
        Column::new("neutron_radius_fm", "fm", rows.iter().map(|row| row.neutron_radius_fm)),
        Column::new("charge_radius_fm", "fm", rows.iter().map(|row| row.charge_radius_fm)),
        Column::new("proton_fermi_mev", "MeV", rows.iter().map(|row| row.proton_fermi_mev)),
        Column::new("neutron_fermi_mev", "MeV", rows.iter().map(|row| row.neutron_fermi_mev)),
        Column::new("pairing_mev", "MeV", rows.iter().map(|row| row.pairing_mev)),
    ]
}

pub fn converged<'a>(nuclei: &'a [Solved<'a>]) -> impl Iterator<Item = &'a Solved<'a>> {
    nuclei.iter().filter(|solved| solved.outcome.status() == Status::Converged)
}

/// How far the nuclei that have converged are from their measured binding energies, in MeV. It is NaN if no
/// difference is known.
pub fn rms_difference(nuclei: &[Solved]) -> f64 {
    let differences = converged(nuclei).map(Solved::difference).filter(|difference| difference.is_finite());
    let squares: Vec<f64> = differences.map(|difference| difference.powi(2)).collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

pub fn chart_metrics(nuclei: &[Solved]) -> Metrics {
    let count = |status| nuclei.iter().filter(|solved| ReportedStatus::of(&solved.outcome) == status).count();
    let figures = json!({
        "nuclei": nuclei.len(),
        "converged": converged(nuclei).count(),
        "unbound": count(ReportedStatus::Unbound),
        "failed": count(ReportedStatus::Stalled) + count(ReportedStatus::Diverged),
        "iterations": nuclei.iter().map(|solved| solved.outcome.iterations as u32).max(),
        "rms_difference_mev": rms_difference(nuclei),
    });
    figures.as_object().cloned().unwrap_or_default()
}

/// How many nuclei have converged and how near they are to the measurements, and which have failed.
pub fn chart_verdict(nuclei: &[Solved], causes: Causes) -> Verdict {
    let rms = rms_difference(nuclei);
    let difference = if rms.is_nan() { String::new() } else { format!(", {rms:.2} MeV rms from the measured binding") };
    let finding = format!("{} of {} have converged{difference}.", converged(nuclei).count(), nuclei.len());
    Verdict { finding: Some(finding), warnings: warnings(nuclei, causes) }
}

/// A warning for each kind of failure that has happened. It names the first such nucleus, and counts the others.
pub fn warnings(nuclei: &[Solved], causes: Causes) -> Vec<String> {
    let warning = |status| {
        let mut failed = nuclei.iter().filter(|solved| ReportedStatus::of(&solved.outcome) == status);
        let first = failed.next()?;
        Some(naming_one(first.nuclide, &problem(&first.outcome, causes)?, failed.count()))
    };
    [ReportedStatus::Diverged, ReportedStatus::Stalled, ReportedStatus::Unbound]
        .into_iter()
        .filter_map(warning)
        .collect()
}

/// A sentence that names the `first` nucleus with some `problem`, and counts the `others`.
pub fn naming_one(first: &Nuclide, problem: &str, others: usize) -> String {
    match others {
        0 => format!("{} {problem}", first.name),
        _ => format!("{} {problem} ({others} more like it)", first.name),
    }
}

/// The binding per nucleon against the mass number: as computed, and as measured.
pub fn binding_by_mass(nuclei: &[Solved]) -> Vec<Trace> {
    let point = |solved: &Solved, binding: f64| {
        let mass_number = f64::from(solved.nuclide.mass_number());
        [mass_number, binding / mass_number]
    };
    let computed = converged(nuclei).map(|solved| point(solved, solved.outcome.binding()));
    let measured = nuclei.iter().map(|solved| point(solved, solved.nuclide.measured_binding));
    vec![
        Trace { label: "Tandem", style: TraceStyle::Dots, points: computed.collect() },
        Trace { label: "Measured", style: TraceStyle::Dots, points: measured.collect() },
    ]
}

/// The computed less the measured binding energy, against the number of neutrons.
pub fn difference_by_neutrons(nuclei: &[Solved]) -> Trace {
    let points = converged(nuclei).map(|solved| [solved.nuclide.counts[NEUTRONS].into(), solved.difference()]);
    Trace { label: "", style: TraceStyle::Dots, points: points.filter(|[_, value]| value.is_finite()).collect() }
}
