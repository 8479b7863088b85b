//! What the panels say of a run: its plots, its readings and its verdict.

use super::basis::radius_of;
use super::description::{BINDING_CHART, ENERGY_CHART, LEVELS_CHART, PROFILES_CHART, SPECIES_NAMES, outer_radius};
use super::diagnosis::warnings;
use super::functional::Densities;
use super::levels::{Level, levels};
use super::nuclide::{NEUTRONS, Nuclide, PROTONS, SPECIES_COUNT};
use super::nuclide_set::NuclideSet;
use super::params::{FORCE, SKYRME};
use super::results::{ChartStatistics, charge_radius};
use super::state::{NucleiState, Outcome, Status};
use crate::model::{Analysis, Params, Series, State, Trace, TraceStyle, Verdict};

impl Analysis for NuclideSet {
    fn chart(&self, index: usize, state: &State, _: &Series, params: &Params) -> Vec<Trace> {
        let stored = NucleiState::of(state);
        match index {
            PROFILES_CHART => density_profiles(&self.nuclides[0], &stored.densities(0)),
            LEVELS_CHART => level_scheme(&levels(self, state, params)),
            ENERGY_CHART => vec![energy_by_iteration(stored.energies(0))],
            BINDING_CHART => binding_by_mass(&self.nuclides, &stored.outcomes()),
            _ => vec![difference_by_neutrons(&self.nuclides, &stored.outcomes())],
        }
    }

    fn readings(&self, state: &State, _: &Params, _: Option<f64>) -> Vec<String> {
        let state = NucleiState::of(state);
        let mut lines = vec![format!("Computed in {}", state.precision().name())];
        let outcome = state.outcome(0);
        if self.cloud().is_some() && outcome.binding().is_finite() {
            let [neutron, proton] = outcome.radii;
            let charge = charge_radius(&outcome);
            lines.push(format!("Radii in fm: protons {proton:.3}, neutrons {neutron:.3}, charge {charge:.3}"));
            lines.push(format!("Last change of density: {:.1e}", outcome.change));
        }
        lines
    }

    fn verdict(&self, state: &State, _: &Params) -> Verdict {
        let outcomes = NucleiState::of(state).outcomes();
        match self.cloud() {
            // The other nuclei are copies of the first.
            Some(_) => Verdict {
                finding: Some(nucleus_finding(&self.nuclides[0], &outcomes[0])),
                warnings: warnings(&self.nuclides[..1], &outcomes),
            },
            None => Verdict {
                finding: Some(chart_finding(&self.nuclides, &outcomes)),
                warnings: warnings(&self.nuclides, &outcomes),
            },
        }
    }

    fn automatic_value(&self, key: &str, params: &Params) -> Option<f64> {
        let index = SKYRME.iter().position(|param| param.key() == key)?;
        Some(params.get(FORCE).parameters()[index])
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

/// A sentence that says how many nuclei have converged, and how near they are to the measurements.
fn chart_finding(nuclides: &[Nuclide], outcomes: &[Outcome]) -> String {
    let ChartStatistics { converged, rms_difference } = ChartStatistics::of(nuclides, outcomes);
    let difference =
        if converged > 0 { format!(", {rms_difference:.2} MeV rms from the measured binding") } else { String::new() };
    format!("{converged} of {} have converged{difference}.", outcomes.len())
}

fn density_profiles(nuclide: &Nuclide, densities: &Densities) -> Vec<Trace> {
    let max_radius = outer_radius(nuclide);
    let profile = |species: usize| {
        let points = densities[species].iter().enumerate().map(|(point, site)| [radius_of(point), site.density]);
        let points = points.filter(|&[radius, density]| radius < max_radius && density.is_finite()).collect();
        Trace { label: SPECIES_NAMES[species], style: TraceStyle::Line, points }
    };
    vec![profile(NEUTRONS), profile(PROTONS)]
}

/// A dash for each level, at its l and its energy. The neutrons' stand to the left, and the protons' to the right.
fn level_scheme(levels: &[Level]) -> Vec<Trace> {
    const WIDTH: f64 = 0.36;
    const OFFSETS: [f64; SPECIES_COUNT] = [-0.21, 0.21];
    let occupant_of = |level: &Level| (level.occupation > 0.5).then_some(level.species);
    let dashes = |label, occupant: Option<usize>| {
        let shown = levels.iter().filter(|level| occupant_of(level) == occupant);
        let points = shown.map(|level| [level.channel.l() as f64 + OFFSETS[level.species], level.energy]);
        Trace { label, style: TraceStyle::Dashes(WIDTH), points: points.collect() }
    };
    vec![
        dashes(SPECIES_NAMES[NEUTRONS], Some(NEUTRONS)),
        dashes(SPECIES_NAMES[PROTONS], Some(PROTONS)),
        dashes("Empty", None),
    ]
}

fn energy_by_iteration(energies: Vec<f64>) -> Trace {
    let points = (1..).zip(energies).map(|(iteration, energy)| [f64::from(iteration), energy]);
    Trace { label: "", style: TraceStyle::Line, points: points.filter(|[_, energy]| energy.is_finite()).collect() }
}

/// The binding per nucleon against the mass number: as computed, and as measured.
fn binding_by_mass(nuclides: &[Nuclide], outcomes: &[Outcome]) -> Vec<Trace> {
    let point = |nuclide: &Nuclide, binding: f64| {
        let mass_number = f64::from(nuclide.mass_number());
        [mass_number, binding / mass_number]
    };
    let computed = converged_bindings(nuclides, outcomes).map(|(nuclide, binding)| point(nuclide, binding));
    let measured = nuclides.iter().map(|nuclide| point(nuclide, nuclide.measured_binding));
    vec![
        Trace { label: "Tandem", style: TraceStyle::Dots, points: computed.collect() },
        Trace { label: "Measured", style: TraceStyle::Dots, points: measured.collect() },
    ]
}

/// The computed less the measured binding energy, against the number of neutrons.
fn difference_by_neutrons(nuclides: &[Nuclide], outcomes: &[Outcome]) -> Trace {
    let points = converged_bindings(nuclides, outcomes)
        .map(|(nuclide, binding)| [nuclide.counts[NEUTRONS].into(), binding - nuclide.measured_binding]);
    Trace { label: "", style: TraceStyle::Dots, points: points.collect() }
}

/// Each nucleus that has converged, with its binding energy.
fn converged_bindings<'a>(nuclides: &'a [Nuclide], outcomes: &[Outcome]) -> impl Iterator<Item = (&'a Nuclide, f64)> {
    let converged = nuclides.iter().zip(outcomes).filter(|(_, outcome)| outcome.status() == Status::Converged);
    converged.map(|(nuclide, outcome)| (nuclide, outcome.binding()))
}
