//! A nucleus together with what has been found for it, as the results, the picture and the panels all read it.

use super::deformed_set::{DeformedSet, SphereFigures};
use super::fields::AxialOutcome;
use super::lowest::Lowest;
use super::state::DeformedState;
use crate::model::State;
use crate::sims::nuclei::nuclide::{NEUTRONS, PROTONS};
use crate::sims::nuclei::outcome::Status;
use crate::sims::nuclei::summary::Solved;

const SQUARE_FM_PER_BARN: f64 = 100.0;

/// A nucleus, and one of its solves.
#[derive(Clone, Copy)]
pub struct Deformed<'a> {
    pub solved: Solved<'a>,
    pub outcome: AxialOutcome,
}

impl Deformed<'_> {
    /// The nucleus as it is reported, which has no figures until it has converged.
    pub fn reported(mut self) -> Self {
        if self.solved.outcome.status() != Status::Converged {
            self.solved.outcome.energy = f64::NAN;
        }
        self
    }

    /// The name, the unit and the value of each figure that a sphere does not have.
    pub fn figures(&self) -> [(&'static str, &'static str, Option<f64>); 5] {
        let Self { solved, outcome } = self;
        [
            ("beta2", "", outcome.deformation),
            ("q20_barn", "barn", outcome.quadrupole_moment / SQUARE_FM_PER_BARN),
            ("basis_correction_mev", "MeV", solved.basis_correction),
            ("proton_gap_mev", "MeV", outcome.gaps[PROTONS]),
            ("neutron_gap_mev", "MeV", outcome.gaps[NEUTRONS]),
        ]
        .map(|(name, unit, value)| (name, unit, solved.if_known(value)))
    }

    /// The fields of the nucleus's column in the chart.
    pub fn field_values(&self) -> [f32; 3] {
        let Solved { nuclide, outcome, .. } = &self.solved;
        let deformation = self.solved.if_known(self.outcome.deformation).unwrap_or(f64::NAN);
        let per_nucleon = outcome.binding() / f64::from(nuclide.mass_number());
        [deformation, per_nucleon, self.solved.difference()].map(|value| value as f32)
    }
}

impl DeformedSet {
    /// One `nucleus` with the `outcome` of one of its solves.
    pub fn deformed(&self, nucleus: usize, mut outcome: AxialOutcome) -> Deformed<'_> {
        let SphereFigures { basis_correction, collapses, .. } = self.spheres[nucleus];
        if collapses && outcome.base.status() != Status::Running {
            outcome.base.set_status(Status::Diverged);
        }
        Deformed {
            solved: Solved { nuclide: &self.nuclides[nucleus], outcome: outcome.base, basis_correction },
            outcome,
        }
    }

    /// The outcomes of one `nucleus` from each of its starting shapes.
    pub fn solves_of(&self, nucleus: usize, state: &State) -> Vec<AxialOutcome> {
        DeformedState::of(state).outcomes_of(nucleus, self.nuclides.len())
    }

    /// One `nucleus` in its lowest shape.
    pub fn lowest(&self, nucleus: usize, state: &State) -> Deformed<'_> {
        self.deformed(nucleus, Lowest::of(&self.solves_of(nucleus, state)).outcome)
    }

    /// Every nucleus in its lowest shape.
    pub fn all_solved(&self, state: &State) -> Vec<Solved<'_>> {
        (0..self.nuclides.len()).map(|nucleus| self.lowest(nucleus, state).solved).collect()
    }
}
