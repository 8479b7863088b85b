//! What is read from a state: the fields of the samples or columns, the metrics and the exported tables.

use std::ops::Range;

use serde_json::json;

use super::basis::{GRID_POINTS, radius_of};
use super::cloud::{self, Profile};
use super::fields::Densities;
use super::levels::{Level, levels};
use super::nuclide_set::NuclideSet;
use super::state::NucleiState;
use crate::model::{Column, Elements, Metrics, Params, Results, State, Table};
use crate::sims::nuclei::columns;
use crate::sims::nuclei::nuclide::{NEUTRONS, PROTONS, SPECIES_LETTERS};
use crate::sims::nuclei::outcome::count_running;
use crate::sims::nuclei::summary::{self, Solved};

impl NuclideSet {
    pub fn solved(&self, state: &NucleiState, index: usize) -> Solved<'_> {
        Solved { nuclide: &self.nuclides[index], outcome: state.outcome(index), basis_correction: 0.0 }
    }

    pub fn all_solved(&self, state: &NucleiState) -> Vec<Solved<'_>> {
        (0..self.nuclides.len()).map(|index| self.solved(state, index)).collect()
    }
}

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
                (nuclide.place_in_chart(), columns::field_values(nuclide, &state.outcome(index)))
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
            Some(_) => self.solved(&state, 0).metrics(),
            None => summary::chart_metrics(&self.all_solved(&state)),
        };
        metrics.insert("precision".into(), json!(state.precision().name()));
        metrics
    }

    fn element_name(&self, index: usize) -> Option<&str> {
        self.cloud().is_none().then(|| self.nuclides[index].name.as_str())
    }

    fn tables<'a>(&'a self, state: &'a State, params: &Params) -> Vec<Table<'a>> {
        let solved = self.all_solved(&NucleiState::of(state));
        let mut tables = vec![Table::new("nuclei.csv", solved.len(), move |rows| summary::columns(&solved[rows]))];
        if self.cloud().is_some() {
            tables.push(levels_table(levels(self, state, params)));
            tables.push(profiles_table(NucleiState::of(state).densities(0)));
        }
        tables
    }
}

fn levels_table(levels: Vec<Level>) -> Table<'static> {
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
