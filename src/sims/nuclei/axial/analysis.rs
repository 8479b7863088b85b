//! What the panels say of a run: its plots, its readings and its verdict.

use glam::DVec2;

use super::deformed::Deformed;
use super::deformed_set::DeformedSet;
use super::description::{DEFORMATION_CHART, LEVELS_CHART, PROFILES_CHART, SHAPES_CHART};
use super::levels::Level;
use super::state::DeformedState;
use crate::model::{Analysis, Params, Series, State, Task, Trace, TraceStyle, Verdict};
use crate::sims::nuclei::diagnosis::Causes;
use crate::sims::nuclei::level_scheme::level_scheme;
use crate::sims::nuclei::model::published_value;
use crate::sims::nuclei::nuclide::{NEUTRONS, PROTONS};
use crate::sims::nuclei::outcome::Status;
use crate::sims::nuclei::params::{CONSTRAINT, PAIRING};
use crate::sims::nuclei::summary::{self, Solved};

/// A nucleus whose beta2 is smaller than this is called spherical.
const MAX_SPHERICAL_DEFORMATION: f64 = 0.01;
/// The plot of levels has those within this many MeV of their Fermi level. The deeper ones would crowd it.
const PLOTTED_DEPTH: f64 = 8.0;

impl Analysis for DeformedSet {
    fn chart(&self, index: usize, state: &State, _: &Series, params: &Params) -> Vec<Trace> {
        match index {
            SHAPES_CHART => vec![self.found_shapes(state)],
            LEVELS_CHART => self.levels_near_fermi(state, params),
            PROFILES_CHART => self.density_profiles(state, params),
            DEFORMATION_CHART => vec![self.deformation_by_neutrons(state)],
            _ => vec![summary::difference_by_neutrons(&self.all_solved(state))],
        }
    }

    /// The energy of the first nucleus when it is held at the deformation `value`.
    fn scan_point(&self, value: f64, params: &Params, task: &Task) -> Option<f64> {
        let mut problem = self.problem(0, value, params);
        problem.is_constrained = true.into();
        let outcome = self.deformed(0, self.solver().solve(problem, task).ok()?).outcome.base;
        (outcome.status() == Status::Converged).then_some(outcome.energy)
    }

    fn readings(&self, state: &State, _: &Params, _: Option<f64>) -> Vec<String> {
        let mut lines = vec![format!("Computed in {}", DeformedState::of(state).precision().name())];
        let Deformed { solved, outcome } = self.lowest(0, state);
        if self.is_chart() {
            lines.push("The error counts what each nucleus would gain in a complete basis.".to_owned());
        } else if solved.outcome.binding().is_finite() {
            lines.push(format!(
                "Pairing gaps in MeV: protons {:.2}, neutrons {:.2}",
                outcome.gaps[PROTONS], outcome.gaps[NEUTRONS]
            ));
            lines.extend(solved.readings());
        }
        lines
    }

    fn verdict(&self, state: &State, params: &Params) -> Verdict {
        let mut verdict;
        let nuclei;
        if self.is_chart() {
            nuclei = self.all_solved(state);
            verdict = summary::chart_verdict(&nuclei, self.causes(params));
        } else {
            // The other nuclei are copies of the first.
            let nucleus = self.lowest(0, state);
            nuclei = vec![nucleus.solved];
            verdict = Verdict {
                finding: Some(finding(&nucleus, params)),
                warnings: summary::warnings(&nuclei, self.causes(params)),
            };
        }

        let mut uncorrected = summary::converged(&nuclei).filter(|solved| solved.basis_correction.is_nan());
        if let Some(first) = uncorrected.next() {
            let problem = "has no correction for the size of the basis, since it did not converge as a sphere";
            verdict.warnings.push(summary::naming_one(first.nuclide, problem, uncorrected.count()));
        }
        verdict
    }

    fn automatic_value(&self, key: &str, params: &Params) -> Option<f64> {
        published_value(key, params)
    }
}

/// A sentence with a nucleus's shape and its binding energy so far, or just its name if it has none.
fn finding(nucleus: &Deformed, params: &Params) -> String {
    let Solved { nuclide, outcome, basis_correction } = nucleus.solved;
    let name = &nuclide.name;
    let binding = outcome.binding();
    if !binding.is_finite() {
        return name.clone();
    }

    let deformation = nucleus.outcome.deformation;
    let shape = match deformation {
        _ if deformation.abs() < MAX_SPHERICAL_DEFORMATION => "spherical".to_owned(),
        0.0.. => format!("prolate, beta2 {deformation:.3}"),
        _ => format!("oblate, beta2 {deformation:.3}"),
    };
    let verb = match outcome.status() {
        Status::Running => "so far",
        _ if params.get(CONSTRAINT).is_some() => "is held",
        _ => "is",
    };
    let mut sentence = format!("{name} {verb} {shape}. Binding energy {binding:.2} MeV");
    if basis_correction.is_finite() {
        sentence += &format!(", or about {:.1} in a complete basis", binding + basis_correction);
    }
    if nuclide.measured_binding.is_finite() {
        sentence += &format!(" (measured: {:.2})", nuclide.measured_binding);
    }
    sentence + "."
}

impl DeformedSet {
    fn causes(&self, params: &Params) -> Causes {
        let mut causes = Causes::USUAL;
        if params.get(CONSTRAINT).is_some() && !self.spheres[0].collapses {
            causes =
                Causes { of_stalling: "and may not hold this shape", of_diverging: "it cannot be held at this shape" };
        }
        if !params.get(PAIRING) {
            causes.of_stalling =
                "since without pairing its last levels can keep crossing: try another start, or pairing";
        }
        causes
    }

    /// The deformation and the energy of the first nucleus from each starting shape, unless that has failed.
    fn found_shapes(&self, state: &State) -> Trace {
        let solves = self.solves_of(0, state);
        let points =
            solves.into_iter().map(|solve| [solve.deformation, -self.deformed(0, solve).outcome.base.binding()]);
        Trace { label: "", style: TraceStyle::Dots, points: points.filter(|[_, energy]| energy.is_finite()).collect() }
    }

    fn levels_near_fermi(&self, state: &State, params: &Params) -> Vec<Trace> {
        let levels = self.levels(&self.shown(state, params));
        let fermi_levels = [NEUTRONS, PROTONS].map(|species| {
            let filled = levels.iter().filter(|level| level.species == species && level.occupation >= 0.5);
            filled.map(|level| level.energy).fold(f64::NAN, f64::max)
        });
        let is_near = |level: &&Level| (level.energy - fermi_levels[level.species]).abs() < PLOTTED_DEPTH;
        level_scheme(levels.iter().filter(is_near).map(Level::mark))
    }

    /// The density of both species together, from the centre outwards.
    fn density_profiles(&self, state: &State, params: &Params) -> Vec<Trace> {
        const POINTS: u32 = 80;
        /// The plot reaches this multiple of a sphere's outer radius.
        const REACH: f64 = 1.3;
        let shown = self.shown(state, params);
        let shape = self.shape(&shown);
        let spacing = REACH * self.nuclides[0].outer_radius() / f64::from(POINTS);
        let profile = |label, direction: DVec2| {
            let radii = (0..=POINTS).map(|point| f64::from(point) * spacing);
            let points = radii.map(|radius| [radius, shape.densities_at(radius * direction).element_sum()]);
            Trace {
                label,
                style: TraceStyle::Line,
                points: points.filter(|[_, density]| density.is_finite()).collect(),
            }
        };
        vec![profile("Along the axis", DVec2::X), profile("Across", DVec2::Y)]
    }

    fn deformation_by_neutrons(&self, state: &State) -> Trace {
        let nuclei = (0..self.nuclides.len()).map(|nucleus| self.lowest(nucleus, state));
        let converged = nuclei.filter(|nucleus| nucleus.solved.outcome.status() == Status::Converged);
        let points =
            converged.map(|nucleus| [nucleus.solved.nuclide.counts[NEUTRONS].into(), nucleus.outcome.deformation]);
        Trace { label: "", style: TraceStyle::Dots, points: points.collect() }
    }
}
