//! What the panels say of a run: its plots, its readings and its verdict.

use super::basis::radius_of;
use super::description::{BINDING_CHART, ENERGY_CHART, LEVELS_CHART, PROFILES_CHART};
use super::fields::Densities;
use super::levels::{Level, levels};
use super::nuclide_set::NuclideSet;
use super::state::NucleiState;
use crate::model::{Analysis, Params, Series, State, Trace, TraceStyle, Verdict};
use crate::sims::nuclei::diagnosis::Causes;
use crate::sims::nuclei::level_scheme::level_scheme;
use crate::sims::nuclei::model::published_value;
use crate::sims::nuclei::nuclide::{NEUTRONS, Nuclide, PROTONS, SPECIES_NAMES};
use crate::sims::nuclei::outcome::Outcome;
use crate::sims::nuclei::summary::{self, warnings};

impl Analysis for NuclideSet {
    fn chart(&self, index: usize, state: &State, _: &Series, params: &Params) -> Vec<Trace> {
        let stored = NucleiState::of(state);
        match index {
            PROFILES_CHART => density_profiles(&self.nuclides[0], &stored.densities(0)),
            LEVELS_CHART => level_scheme(levels(self, state, params).iter().map(Level::mark)),
            ENERGY_CHART => vec![energy_by_iteration(stored.energies(0))],
            BINDING_CHART => summary::binding_by_mass(&self.all_solved(&stored)),
            _ => vec![summary::difference_by_neutrons(&self.all_solved(&stored))],
        }
    }

    fn readings(&self, state: &State, _: &Params, _: Option<f64>) -> Vec<String> {
        let state = NucleiState::of(state);
        let mut lines = vec![format!("Computed in {}", state.precision().name())];
        if self.cloud().is_some() {
            lines.extend(self.solved(&state, 0).readings());
        }
        lines
    }

    fn verdict(&self, state: &State, _: &Params) -> Verdict {
        let state = NucleiState::of(state);
        match self.cloud() {
            // The other nuclei are copies of the first.
            Some(_) => Verdict {
                finding: Some(nucleus_finding(&self.nuclides[0], &state.outcome(0))),
                warnings: warnings(&[self.solved(&state, 0)], Causes::USUAL),
            },
            None => summary::chart_verdict(&self.all_solved(&state), Causes::USUAL),
        }
    }

    fn automatic_value(&self, key: &str, params: &Params) -> Option<f64> {
        published_value(key, params)
    }
}

/// A sentence with a nucleus's binding energy so far, or just its name if it has none.
fn nucleus_finding(nuclide: &Nuclide, outcome: &Outcome) -> String {
    let Nuclide { name, measured_binding, .. } = nuclide;
    let binding = outcome.binding();
    if !binding.is_finite() {
        return name.clone();
    }
    let measured =
        if measured_binding.is_nan() { String::new() } else { format!(" (measured: {measured_binding:.2})") };
    format!("{name}: binding energy {binding:.2} MeV{measured}, at iteration {}.", outcome.iterations)
}

fn density_profiles(nuclide: &Nuclide, densities: &Densities) -> Vec<Trace> {
    let max_radius = nuclide.outer_radius();
    let profile = |species: usize| {
        let points = densities[species].iter().enumerate().map(|(point, site)| [radius_of(point), site.density]);
        let points = points.filter(|&[radius, density]| radius < max_radius && density.is_finite()).collect();
        Trace { label: SPECIES_NAMES[species], style: TraceStyle::Line, points }
    };
    vec![profile(NEUTRONS), profile(PROTONS)]
}

fn energy_by_iteration(energies: Vec<f64>) -> Trace {
    let points = (1..).zip(energies).map(|(iteration, energy)| [f64::from(iteration), energy]);
    Trace { label: "", style: TraceStyle::Line, points: points.filter(|[_, energy]| energy.is_finite()).collect() }
}
