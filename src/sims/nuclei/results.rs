//! What is read from a state: the fields of the samples or columns, the metrics and the exported tables.

use std::ops::Range;

use glam::DVec3;
use serde::Serialize;
use serde_json::json;

use super::basis::{GRID_POINTS, radius_of};
use super::cloud::{self, Profile};
use super::columns;
use super::diagnosis::ReportedStatus;
use super::functional::{Densities, ENERGY_TERMS};
use super::levels::{Level, levels};
use super::nuclide::{NEUTRONS, Nuclide, PROTONS, SPECIES_COUNT};
use super::nuclide_set::NuclideSet;
use super::state::{NucleiState, Outcome, Status, count_running};
use crate::model::{Column, Elements, Metrics, Params, Results, State, Table};

/// The mean square radius of a proton's own charge, in fm².
const PROTON_MEAN_SQUARE_RADIUS: f64 = 0.64;

impl Results for NuclideSet {
    fn element_count(&self, _: &State) -> usize {
        self.drawn_count()
    }

    /// The elements are the samples of the cloud, or the nuclei of the chart, which lie at (N, Z, 0).
    fn elements(&self, state: &State, _: &Params, rows: Range<usize>) -> Elements {
        let state = NucleiState::of(state);
        let Some(cloud) = self.cloud() else {
            return Elements::from_rows(rows.map(|index| {
                let nuclide = &self.nuclides[index];
                let position = DVec3::new(nuclide.counts[NEUTRONS].into(), nuclide.counts[PROTONS].into(), 0.0);
                (position, columns::field_values(nuclide, &state.outcome(index)))
            }));
        };

        let profile = Profile::of(&state.densities(0));
        Elements::from_rows(cloud.samples[rows].iter().map(|&sample| {
            let (point, [total, neutrons, protons]) = profile.place(sample);
            (point.truncate().as_dvec3(), [total, neutrons, protons, cloud::species_of(sample) as f32])
        }))
    }

    fn series_row(&self, state: &State, _: &Params) -> Vec<f64> {
        vec![state.time, count_running(&NucleiState::of(state).outcomes()).into()]
    }

    fn metrics(&self, state: &State, _: &Params) -> Metrics {
        let state = NucleiState::of(state);
        let mut metrics = match self.cloud() {
            Some(_) => nucleus_metrics(&self.nuclides[0], &state.outcome(0)),
            None => chart_metrics(&self.nuclides, &state.outcomes()),
        };
        metrics.insert("precision".into(), json!(state.precision().name()));
        metrics
    }

    fn element_name(&self, index: usize) -> Option<&str> {
        self.cloud().is_none().then(|| self.nuclides[index].name.as_str())
    }

    fn tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<Table<'a>> {
        let mut tables = vec![nuclei_table(&self.nuclides, NucleiState::of(state))];
        if self.cloud().is_some() {
            tables.push(levels_table(levels(self, state, params)));
            tables.push(profiles_table(NucleiState::of(state).densities(0)));
        }
        tables
    }
}

/// The root mean square radius of a nucleus's charge, in fm.
pub fn charge_radius(outcome: &Outcome) -> f64 {
    (outcome.radii[PROTONS].powi(2) + PROTON_MEAN_SQUARE_RADIUS).sqrt()
}

/// How the nuclei that have converged compare with their measured binding energies.
pub struct ChartStatistics {
    pub converged: usize,
    /// The root mean square difference in MeV, which is NaN if none has converged.
    pub rms_difference: f64,
}

impl ChartStatistics {
    pub fn of(nuclides: &[Nuclide], outcomes: &[Outcome]) -> Self {
        let converged = nuclides.iter().zip(outcomes).filter(|(_, outcome)| outcome.status() == Status::Converged);
        let squares: Vec<f64> =
            converged.map(|(nuclide, outcome)| (outcome.binding() - nuclide.measured_binding).powi(2)).collect();
        Self { converged: squares.len(), rms_difference: (squares.iter().sum::<f64>() / squares.len() as f64).sqrt() }
    }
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

impl<'a> Row<'a> {
    fn new(nuclide: &'a Nuclide, outcome: &Outcome) -> Self {
        // A nucleus that has no binding energy has no other figure either.
        let if_known = |value: f64| (value.is_finite() && outcome.binding().is_finite()).then_some(value);
        Self {
            z: nuclide.counts[PROTONS],
            n: nuclide.counts[NEUTRONS],
            nucleus: &nuclide.name,
            status: ReportedStatus::of(outcome).name(),
            iterations: outcome.iterations as u32,
            binding_mev: if_known(outcome.binding()),
            measured_mev: nuclide.measured_binding.is_finite().then_some(nuclide.measured_binding),
            difference_mev: if_known(outcome.binding() - nuclide.measured_binding),
            proton_radius_fm: if_known(outcome.radii[PROTONS]),
            neutron_radius_fm: if_known(outcome.radii[NEUTRONS]),
            charge_radius_fm: if_known(charge_radius(outcome)),
            proton_fermi_mev: if_known(outcome.fermi_levels[PROTONS]),
            neutron_fermi_mev: if_known(outcome.fermi_levels[NEUTRONS]),
            pairing_mev: if_known(outcome.pairing.iter().sum()),
        }
    }
}

fn nucleus_metrics(nuclide: &Nuclide, outcome: &Outcome) -> Metrics {
    let mut metrics = json!(Row::new(nuclide, outcome)).as_object().cloned().unwrap_or_default();
    if outcome.binding().is_finite() {
        for (name, term) in ENERGY_TERMS.iter().zip(outcome.terms) {
            metrics.insert(format!("{name}_mev"), json!(term));
        }
    }
    metrics
}

fn chart_metrics(nuclides: &[Nuclide], outcomes: &[Outcome]) -> Metrics {
    let count = |status| outcomes.iter().filter(|outcome| ReportedStatus::of(outcome) == status).count();
    let statistics = ChartStatistics::of(nuclides, outcomes);
    let figures = json!({
        "nuclei": outcomes.len(),
        "converged": statistics.converged,
        "unbound": count(ReportedStatus::Unbound),
        "failed": count(ReportedStatus::Stalled) + count(ReportedStatus::Diverged),
        "iterations": outcomes.iter().map(|outcome| outcome.iterations as u32).max(),
        "rms_difference_mev": statistics.rms_difference,
    });
    figures.as_object().cloned().unwrap_or_default()
}

fn nuclei_table<'a>(nuclides: &'a [Nuclide], state: NucleiState<'a>) -> Table<'a> {
    Table::new("nuclei.csv", nuclides.len(), move |range| {
        let rows: Vec<Row> = range.map(|index| Row::new(&nuclides[index], &state.outcome(index))).collect();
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
    })
}

fn levels_table(levels: Vec<Level>) -> Table<'static> {
    const SPECIES_LETTERS: [&str; SPECIES_COUNT] = ["n", "p"];
    Table::new("levels.csv", levels.len(), move |range| {
        let levels = &levels[range];
        vec![
            Column::new("species", "", levels.iter().map(|level| SPECIES_LETTERS[level.species].to_owned())),
            Column::new("orbital", "", levels.iter().map(|level| level.channel.orbital_name(level.index))),
            Column::new("energy_mev", "MeV", levels.iter().map(|level| level.energy)),
            Column::new("occupation", "", levels.iter().map(|level| level.occupation)),
        ]
    })
}

fn profiles_table(densities: Densities) -> Table<'static> {
    Table::new("profiles.csv", GRID_POINTS, move |range| {
        let profile = |species: usize| densities[species][range.clone()].iter().map(|site| site.density);
        vec![
            Column::new("radius_fm", "fm", range.clone().map(radius_of)),
            Column::new("neutron_density", "per fm³", profile(NEUTRONS)),
            Column::new("proton_density", "per fm³", profile(PROTONS)),
        ]
    })
}
