//! The functional on the grid of rings: the mean fields that densities make, and the energy and shape that they have.
//! `nuclei/axial/fields.wgsl` and `energy.wgsl` do the same on the GPU.
//!
//! A constrained shape is held by an augmented Lagrangian. The nucleus feels a quadrupole field whose strength is a
//! multiplier, plus its present miss of the target. The multiplier is mixed with the densities, and stops changing
//! only when there is no miss.

use bytemuck::{Pod, Zeroable};
use glam::DVec2;

use super::basis::Basis;
use super::grid::{Lengths, deformation, moments_of_deformation, quadrupole_moment};
use super::pairing::Occupations;
use super::problem::{Densities, Problem};
use crate::sims::nuclei::functional::{MeanField, PointValues, VectorForm, integrate_energy};
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::{NEUTRONS, PROTONS, SPECIES_COUNT};
use crate::sims::nuclei::outcome::Outcome;

/// A multiplier of 1 gives a field of this many times m omega² (2 z² - r²), which is Nilsson's for a beta2 of -1.
pub const CONSTRAINT_STIFFNESS: f64 = 0.315;

/// What the last iteration of a solve found. All fields are reals, so that the GPU can hold it in either precision.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct AxialOutcome {
    /// What a sphere has too.
    pub base: Outcome,
    /// Each species' pairing gap, in MeV.
    pub gaps: [f64; SPECIES_COUNT],
    /// The deformation beta2.
    pub deformation: f64,
    /// The quadrupole moment Q20 of all nucleons, in fm².
    pub quadrupole_moment: f64,
}

/// What the orbitals of one iteration move in.
pub struct MeanFields {
    pub lengths: Lengths,
    /// For each species, the field at each ring.
    pub species: [Vec<MeanField>; SPECIES_COUNT],
}

fn point_values(basis: &Basis, densities: &Densities, lengths: Lengths, model: &Model) -> Vec<PointValues> {
    let potential = basis.coulomb.potential(&basis.grid, densities.of(PROTONS), lengths);
    let sites = densities.of(NEUTRONS).iter().zip(densities.of(PROTONS)).zip(potential.iter());
    sites
        .map(|((&neutrons, &protons), &coulomb)| {
            PointValues::new(VectorForm::Divergence, [neutrons, protons], coulomb, model)
        })
        .collect()
}

/// How far the beta2 of `densities` lies above a constraint's, or zero if there is no constraint.
fn constraint_miss(basis: &Basis, problem: &Problem, densities: &Densities, lengths: Lengths) -> f64 {
    let moments = basis.grid.second_moments(densities.of_both()) * lengths.squares();
    problem.is_constrained * (deformation(moments) - problem.start_deformation)
}

pub fn mean_fields(basis: &Basis, problem: &Problem, densities: &Densities, model: &Model) -> MeanFields {
    let lengths = problem.lengths(&basis.grid, densities);
    let points = point_values(basis, densities, lengths, model);

    // This form in z² and r² has a mean of zero at the target's beta2, whatever the nucleus's size.
    let target = moments_of_deformation(problem.start_deformation);
    let form = DVec2::new(target.y, -target.x) * lengths.squares();
    let spring = 2.0 * problem.kinetic_coefficient / problem.oscillator_length.powi(4);
    let strength = densities.multiplier() + constraint_miss(basis, problem, densities, lengths);
    let constraint = CONSTRAINT_STIFFNESS * spring * strength * form;

    let species = [NEUTRONS, PROTONS].map(|species| {
        let fields = points.iter().map(|here| here.mean_field(species, problem.kinetic_coefficient, model));
        let rings = fields.zip(&basis.grid.rings);
        rings
            .map(|(field, ring)| MeanField { central: field.central + constraint.dot(ring.squares), ..field })
            .collect()
    });
    MeanFields { lengths, species }
}

/// The multiplier that an iteration finds, which started from the `given` densities and `found` others.
pub fn found_multiplier(
    basis: &Basis,
    problem: &Problem,
    given: &Densities,
    found: &Densities,
    lengths: Lengths,
) -> f64 {
    given.multiplier() + constraint_miss(basis, problem, found, lengths)
}

/// The energy and the shape of the densities that an iteration has `found`. Its progress is left at zero.
pub fn measure(
    basis: &Basis,
    problem: &Problem,
    found: &Densities,
    occupations: &[Occupations],
    lengths: Lengths,
    model: &Model,
) -> AxialOutcome {
    let volumes = basis.grid.rings.iter().map(|ring| ring.volume * lengths.volume());
    let points = volumes.zip(point_values(basis, found, lengths, model));
    let terms = integrate_energy(points, problem.kinetic_coefficient, model);
    let pairing = [NEUTRONS, PROTONS].map(|species| occupations[species].pairing_energy);
    let moments = [NEUTRONS, PROTONS]
        .map(|species| basis.grid.second_moments(found.of(species)) * lengths.volume() * lengths.squares());

    let base = Outcome {
        terms,
        fermi_levels: [NEUTRONS, PROTONS].map(|species| occupations[species].fermi_level),
        pairing,
        radii: [NEUTRONS, PROTONS].map(|species| (moments[species].element_sum() / problem.counts[species]).sqrt()),
        energy: terms.iter().chain(&pairing).sum(),
        ..Outcome::zeroed()
    };
    AxialOutcome {
        base,
        gaps: [NEUTRONS, PROTONS].map(|species| occupations[species].gap),
        deformation: deformation(moments[NEUTRONS] + moments[PROTONS]),
        quadrupole_moment: quadrupole_moment(moments[NEUTRONS] + moments[PROTONS]),
    }
}
